# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Solar Open
open: ["<|begin|>assistant<|tool_calls|>", <|tool_calls|>]
close: <|calls|>
close_optional: true
bodies:
  - grammar: named-json
    header: <|tool_call:begin|>{word}<|tool_call:name|>{name}<|tool_call:args|>
    end: <|tool_call:end|>
    alone: anywhere
results:
  - {open: "<|tool_response:begin|>", close: "<|tool_response:end|>"}
examples:
  - text: '<|tool_calls|><|tool_call:begin|>a1b2c3<|tool_call:name|>weather<|tool_call:args|>{"city": "Oslo"}<|tool_call:end|>'
    calls: [{name: weather, arguments: {city: Oslo}}]
