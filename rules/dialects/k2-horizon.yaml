# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: K2-Horizon
where:
  typed: ["<ifm|arg_type>{type}</ifm|arg_type>", ""]
open: [<ifm|tool_calls>, <ifm|tool_call>]
close: [</ifm|tool_calls>, </ifm|tool_call>]
bodies:
  - grammar: tag-pairs
    header: "{name}"
    pair: "<ifm|arg_key>{key}</ifm|arg_key> {typed} <ifm|arg_value>"
    pair_end: </ifm|arg_value>
    text_types: [string, str]
  - bare-json
reasoning:
  - {open: <ifm|think>, close: </ifm|think>, opener_optional: true}
examples:
  - text: <ifm|tool_calls><ifm|tool_call>weather<ifm|arg_key>city</ifm|arg_key><ifm|arg_value>Oslo</ifm|arg_value></ifm|tool_call></ifm|tool_calls>
    calls: &call [{name: weather, arguments: {city: Oslo}}]
  - text: <ifm|tool_call>weather<ifm|arg_key>city</ifm|arg_key><ifm|arg_type>string</ifm|arg_type><ifm|arg_value>Oslo</ifm|arg_value></ifm|tool_call>
    calls: *call
