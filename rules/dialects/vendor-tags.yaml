# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: LongCat, IQuest Q1, Xing4, dots, ERNIE 5.5, ZAYA1, and any model that puts its maker's name before the usual tags
where:
  joint: [_, ":", "|", "-", .]
  prefix: ["{vendor}{joint}"]
  section: [tool_calls, tool_call, toolcall, function_calls, function_call]
  own: ["{prefix}", ""]
  kind: [argument, arg, parameter, param]
open: <{prefix}{section}>
close: </{prefix}{section}>
bodies:
  - grammar: tag-pairs
    header: ["{name} <{own}tool_sep>", "{name}"]
    pair: <{own}{kind}_key>{key}</{own}{kind}_key> <{own}{kind}_value>
    pair_end: </{own}{kind}_value>
  - bare-json
examples:
  - text: <longcat_tool_call>weather <longcat_arg_key>city</longcat_arg_key> <longcat_arg_value>Oslo</longcat_arg_value> </longcat_tool_call>
    calls: &call [{name: weather, arguments: {city: Oslo}}]
  - text: <iquest_tool_call>weather<arg_key>city</arg_key><arg_value>Oslo</arg_value></iquest_tool_call>
    calls: *call
  - text: <tool_call>weather<param_key>city</param_key><param_value>Oslo</param_value></tool_call>
    calls: *call
  - text: '<longcat_tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</longcat_tool_call>'
    calls: *call
  - text: <dots_function_call><invoke name="weather"><parameter name="city">Oslo</parameter></invoke></dots_function_call>
    calls: *call
  - text: '<example_tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</example_tool_call>'
    calls: []
