# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Llama 3.2, Llama 4
open: <|python_start|>
close: <|python_end|>
bodies:
  - grammar: python-call
    brackets: true
    alone: anywhere
write:
  section: <|python_start|>[{calls}]<|python_end|>
  between: ", "
  call: "{name}({keywords})"
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: '[weather(city="Oslo", days=2)]'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <|python_start|>[weather(city='Oslo', days=2)]<|python_end|>
    calls: *call
  - text: Write [weather(city=c) for c in cities] instead.
    calls: []
