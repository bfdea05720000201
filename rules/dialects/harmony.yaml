# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: gpt-oss
where:
  role: [<|start|> assistant, assistant]
  lane: [commentary, analysis]
  channel: ["<|channel|> {lane}", "{lane}"]
  before: ["{role} {channel}", "{role}", "{channel}"]
  after: ["{channel}", ""]
  format: ["<|constrain|> {word}", json, code, ""]
  message: [<|message|>, ""]
close: [<|call|>, <|end|>, <|im_end|>]
close_optional: true
bodies:
  - grammar: named-json
    header:
      - "{before} to={name} {after} {format} {message}"
      - "to=functions.{name} {after} {format} {message}"
    name_suffixes: [json, code, commentaryjson, commentary]  # Stripped of tokens, these run into the name.
name_prefixes: [functions.]
turn_tokens: [<|return|>, <|start|>user, <|start|>tool, <|start|>functions.]
reasoning:
  - open: [<|start|>assistant<|channel|>analysis<|message|>, <|channel|>analysis<|message|>]
    close: <|end|>
    until: [<|start|>, <|channel|>]
  - open: analysis{capital}
    until: [assistantcommentary, assistantfinal, assistantanalysis to=, assistant to=]
    at_start: true
examples:
  - text: '<|start|>assistant<|channel|>commentary to=functions.weather <|constrain|>json<|message|>{"city": "Oslo", "days": 2}<|call|>'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: 'analysisWe need the forecast.assistantcommentary to=functions.weatherjson{"city": "Oslo", "days": 2}'
    calls: *call
    rest: analysisWe need the forecast.
  - text: '<|channel|>analysis<|message|>Maybe to=functions.weather {"city": "Oslo"}<|end|>'
    calls: []
  - text: '<|start|> assistant to=functions.weather<|channel|> commentary <|constrain|> json<|message|> {"city": "Oslo"}'
    calls: [{name: weather, arguments: {city: Oslo}}]
