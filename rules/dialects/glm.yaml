# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: GLM 4.5 to 5, Ling 3, Hunyuan 3
open: <tool_call>
close: </tool_call>
bodies:
  - &tags
    grammar: tag-pairs
    header: ["{name} <tool_sep>", "{name}"]
    pair:
      - <arg_key>{key}</arg_key> <arg_value>
      - <tool_call>{key}</arg_key> <arg_value>  # Drift: the wrong token before a key.
      - "<arg_key>{key}</arg_key> "  # Drift: no token before the value.
    pair_end: </arg_value>
  - <<: *tags  # The opener can be lost.
    header: "{tool}"
    alone: anywhere
tokens: ["[gMASK]", <sop>]
write:
  call: "<tool_call>{name}\n{pairs}</tool_call>"
  pair: "<arg_key>{key}</arg_key>\n<arg_value>{value}</arg_value>\n"
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: |-
      <tool_call>weather
      <arg_key>city</arg_key>
      <arg_value>Oslo</arg_value>
      <arg_key>days</arg_key>
      <arg_value>2</arg_value>
      </tool_call>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <tool_calls><tool_call>weather<tool_sep><arg_key>city</arg_key>Oslo</arg_value><arg_key>days</arg_key><arg_value>2</arg_value></tool_call></tool_calls>
    calls: *call
  - text: weather<arg_key>city</arg_key><arg_value>Oslo</arg_value><arg_key>days</arg_key><arg_value>2</arg_value></tool_call>
    calls: *call
