# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Muse
open: ["<|start|>assistant to={tool}<|message|>", "to={tool}<|message|>"]
close: [<|eom|>, <|eot|>]
close_optional: true
other_bodies: false  # With JSON after it, the same header is gpt-oss's.
bodies: [invoke-xml]
examples:
  - text: <|start|>assistant to=weather<|message|><atem:function_calls><atem:invoke name="weather"><atem:parameter name="city">Oslo</atem:parameter></atem:invoke></atem:function_calls><|eot|>
    calls: &call [{name: weather, arguments: {city: Oslo}}]
  - text: <atem:invoke name="weather.weather"><atem:parameter name="city">Oslo</atem:parameter></atem:invoke>
    calls: *call
