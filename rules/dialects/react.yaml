# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Any model with a ReAct prompt
bodies:
  - grammar: named-json
    header: "Action:{gap}{name}{gap}\n Action Input:"
    alone: line-start
ends_turn: "Observation:"
write:
  call: "Action: {name}\nAction Input: {json}"
  result: "Observation: {result}\nEnd of observation."
examples:
  - text: |-
      Action: weather
      Action Input: {"city": "Oslo", "days": 2}
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: |-
      Action: weather
      Action Input: {"city": "Oslo", "days": 2}
      Observation: rain
      Action: weather
      Action Input: {"city": "Rome"}
    calls: *call
    rest: "\nObservation: rain\nAction: weather\nAction Input: {\"city\": \"Rome\"}"
