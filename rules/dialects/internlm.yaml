# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: InternLM2, Intern-S1
open: <|action_start|> <|plugin|>
close: <|action_end|>
bodies: [bare-json]
examples:
  - text: |-
      <|action_start|><|plugin|>
      {"name": "weather", "parameters": {"city": "Oslo", "days": 2}}<|action_end|>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
