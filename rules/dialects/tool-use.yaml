# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Llama on Groq
open: [<tool-use>, <tool_use>]
close: [</tool-use>, </tool_use>]
bodies: [bare-json]
examples:
  - text: '<tool-use>{"tool_calls": [{"id": "pending", "type": "function", "function": {"name": "weather"}, "parameters": {"city": "Oslo"}}]}</tool-use>'
    calls: [{name: weather, arguments: {city: Oslo}}]
