# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Gemini behind gateways, copying a flattened history
bodies:
  - grammar: named-json
    header: '[Called function "{name}" with args:'
    end: "]"
examples:
  - text: '[Called function "weather" with args: {"city": "Oslo", "days": 2}]'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
