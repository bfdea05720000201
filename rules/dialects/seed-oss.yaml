# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Seed-OSS
open: <seed:tool_call>
close: </seed:tool_call>
bodies:
  - grammar: tag-pairs
    header: <function={name}>
    pair: <parameter={key}>
    pair_end: </parameter>
    end: </function>
    framing: paired  # Its values are inline, so a last line break is data.
  - qwen-xml
reasoning:
  - {open: "<seed:think>", close: "</seed:think>", opener_optional: true}
turn_tokens: ["<seed:eos>", "<seed:bos>"]
tokens: ["<seed:{word}>"]
examples:
  - text: <seed:tool_call><function=weather><parameter=city>Oslo</parameter><parameter=days>2</parameter></function></seed:tool_call>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: "<seed:tool_call><function=weather><parameter=city>Oslo\n</parameter></function></seed:tool_call>"
    calls: [{name: weather, arguments: {city: "Oslo\n"}}]
