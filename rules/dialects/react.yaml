# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Any model with a ReAct prompt
bodies:
  - grammar: named-json
    header: "Action:{gap}{name}{gap}\n Action Input:"
    alone: line-start
where:
  speaker: [User, USER, user, Human, HUMAN, Assistant, ASSISTANT, assistant, AI, System, Tool, TOOL, tool, 用户, 助手]
  result: [Observation, OBSERVATION, Result, RESULT, Output, OUTPUT, Response, 结果, 观察]
  source: [Tool, Function]
  given: [result, Result, output, Output, response, Response]
  element: [result, observation, output, response]
  colon: [":", "**:", "]", ：]
ends_turn: ["{speaker}{colon}", "{result}{colon}", "{source} {given}{colon}", "<{element}>"]  # These count after a call in any dialect.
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
