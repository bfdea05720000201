# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Apertus
open: <|tools_prefix|>
close: <|tools_suffix|>
bodies:
  - grammar: json-call
    name_as_key: true
examples:
  - text: '<|tools_prefix|>[{"weather": {"city": "Oslo", "days": 2}}]<|tools_suffix|>'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
