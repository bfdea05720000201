# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Hunyuan A13B, Jamba, Nemotron Nano v2, MiniMax M1
open: [<tool_calls>, <TOOLCALL>]
close: [</tool_calls>, </TOOLCALL>]
bodies: [bare-json]
tokens: ["<extra_id_{number}>", "<SPECIAL_{number}>"]
write:
  section: <tool_calls>[{calls}]</tool_calls>
  between: ", "
  call: '{"name": "{name}", "arguments": {json}}'
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: '<tool_calls>[{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}]</tool_calls>'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
