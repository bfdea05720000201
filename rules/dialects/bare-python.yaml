# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Any model told to answer with Python calls
bodies:
  - grammar: python-call
    peel: [print]
    alone: whole-reply
examples:
  - text: weather(city="Oslo", days=2)
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: I ran weather(city="Oslo") earlier.
    calls: []
  - text: 'weather({"city": "Oslo"})'
    calls: [{name: weather, arguments: {city: Oslo}}]
  - text: "[\"weather(city='Oslo')\"]"
    calls: [{name: weather, arguments: {city: Oslo}}]
