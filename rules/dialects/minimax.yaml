# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: MiniMax M2 to M2.7
open: <minimax:tool_call>
close: </minimax:tool_call>
bodies: [invoke-xml]
turn_tokens: ["[e~[", "]~b]"]
tokens: ["]~!b[", "]~b]", "[e~["]
examples:
  - text: <minimax:tool_call><invoke name="weather"><parameter name="city">Oslo</parameter><parameter name="days">2</parameter></invoke></minimax:tool_call>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
