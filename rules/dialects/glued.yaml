# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Mistral, GLM, Gemma, Kimi and Inkling once their tokens are stripped; GLM-4
bodies:
  - grammar: named-json
    header: "{tool}"
  - grammar: named-json  # GLM-4 puts the arguments on the next line.
    header: "{tool}{gap}\n"
    alone: whole-reply
examples:
  - text: 'weather{"city": "Oslo", "days": 2}'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: 'Un instant.Weather {"city": "Oslo", "days": 2} Voilà.'
    calls: *call
    rest: Un instant. Voilà.
  - text: |-
      weather
      {"city": "Oslo", "days": 2}
    calls: *call
  - text: 'weather{"name": "weather", "args": {"city": "Oslo", "days": 2}}'
    calls: *call
  - text: 'In Go, write weather{city: "Oslo"}.'
    calls: []
