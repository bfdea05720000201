# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Command R7B, Command A
open: <|START_ACTION|>
close: <|END_ACTION|>
bodies: [bare-json]
reasoning:
  - {open: <|START_THINKING|>, close: <|END_THINKING|>, opener_optional: true}
results:
  - {open: <|START_TOOL_RESULT|>, close: <|END_TOOL_RESULT|>}
turn_tokens: [<|START_OF_TURN_TOKEN|>, <|END_OF_TURN_TOKEN|>]
examples:
  - text: '<|START_ACTION|>[{"tool_call_id": "0", "tool_name": "weather", "parameters": {"city": "Oslo", "days": 2}}]<|END_ACTION|>'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
