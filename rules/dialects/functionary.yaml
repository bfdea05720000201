# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Functionary 3.2
bodies:
  - grammar: named-json
    header: ">>>{name}{gap}\n"
examples:
  - text: |-
      >>>weather
      {"city": "Oslo", "days": 2}
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
