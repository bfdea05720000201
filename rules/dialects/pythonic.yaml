# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Llama 3.2, Llama 4
open: <|python_start|>
close: <|python_end|>
bodies:
  - grammar: python-call
    brackets: true
    alone: anywhere
examples:
  - text: '[weather(city="Oslo", days=2)]'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <|python_start|>[weather(city='Oslo', days=2)]<|python_end|>
    calls: *call
  - text: Write [weather(city=c) for c in cities] instead.
    calls: []
