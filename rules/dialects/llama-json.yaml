# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Llama 3.1 to 3.3
open: <|python_tag|>
close: [<|eom_id|>, <|eot_id|>]
close_optional: true
bodies:
  - bare-json
  - grammar: python-call  # Built-in tools are called as NAME.call(...).
    name_suffixes: [.call]
turn_tokens: [<|eot_id|>, <|eot|>, <|start_header_id|>, <|header_start|>]
tokens: [<<SYS>>, <</SYS>>]
examples:
  - text: '<|python_tag|>{"name": "weather", "parameters": {"city": "Oslo", "days": 2}}<|eom_id|>'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <|python_tag|>weather.call(city="Oslo", days=2)
    calls: *call
