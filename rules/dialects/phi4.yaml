# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Phi-4-mini, FireFunction v2
open: functools
other_bodies: false  # The opener is an ordinary word in Python code.
bodies: [bare-json]
examples:
  - text: 'functools[{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}]'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: Use functools.partial here.
    calls: []
