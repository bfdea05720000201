# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Granite 3.0 and 20B (3.1 is read as hermes)
open: [<|tool_call|>, <function_call>]
close: [</function_call>, <|end_of_text|>]
close_optional: true
bodies: [bare-json]
turn_tokens: [<|start_of_role|>, <|end_of_text|>]
examples:
  - text: '<|tool_call|>[{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}]'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<function_call> {"name": "weather", "arguments": {"city": "Oslo", "days": 2}}'
    calls: *call
