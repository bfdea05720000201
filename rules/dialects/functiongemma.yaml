# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: FunctionGemma
open: <start_function_call>
close: <end_function_call>
bodies:
  - grammar: named-json
    header: call:{name}
    quotes: [<|"|>, <escape>, <ctrl46>]
    bare_strings: true
results:
  - {open: <start_function_response>, close: <end_function_response>}
examples:
  - text: <start_function_call>call:weather{city:<escape>Oslo<escape>,days:2}<end_function_call>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
