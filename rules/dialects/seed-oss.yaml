# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Seed-OSS
open: <seed:tool_call>
close: </seed:tool_call>
bodies: [qwen-xml]
reasoning:
  - {open: <seed:think>, close: </seed:think>, opener_optional: true}
turn_tokens: [<seed:eos>, <seed:bos>]
tokens: ["<seed:{word}>"]
examples:
  - text: <seed:tool_call><function=weather><parameter=city>Oslo</parameter><parameter=days>2</parameter></function></seed:tool_call>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
