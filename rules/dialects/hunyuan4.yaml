# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Hunyuan 4
where:
  id: ":{word}"  # One hexadecimal suffix on every tag.
open: ["<tool_calls{id}>", "<tool_call{id}>"]
close: ["</tool_calls{id}>", "</tool_call{id}>"]
bodies:
  - grammar: tag-pairs
    header: ["{name} <tool_sep{id}>", "{name}"]
    pair: "<arg_key{id}>{key}</arg_key{id}> <arg_value{id}>"
    pair_end: "</arg_value{id}>"
reasoning:
  - {open: "<think{id}>", close: "</think{id}>", opener_optional: true}
examples:
  - text: <tool_calls:6f1c><tool_call:6f1c>weather<arg_key:6f1c>city</arg_key:6f1c><arg_value:6f1c>Oslo</arg_value:6f1c></tool_call:6f1c></tool_calls:6f1c>
    calls: [{name: weather, arguments: {city: Oslo}}]
