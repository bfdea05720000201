# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: LFM2, LFM2.5
open: <|tool_call_start|>
close: <|tool_call_end|>
bodies: [pythonic]
results:
  - {open: <|tool_response_start|>, close: <|tool_response_end|>}
write:
  section: <|tool_call_start|>[{calls}]<|tool_call_end|>
  between: ", "
  call: "{name}({keywords})"
  result: <|tool_response_start|>{result}<|tool_response_end|>
examples:
  - text: <|tool_call_start|>[weather(city="Oslo", days=2)]<|tool_call_end|>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
