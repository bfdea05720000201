# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Olmo 3
open: <function_calls>
close: </function_calls>
bodies: [bare-python]
examples:
  - text: <function_calls>weather(city="Oslo", days=2)</function_calls>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
