# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: MiniMax M3
where:
  token: "]<]minimax[>["
  ns: ["{token}", ""]
open: "{token}<tool_call>"
close: "{ns}</tool_call>"
bodies:
  - grammar: tag-pairs
    header: '{ns}<invoke name="{name}">'
    pair: "{ns}<{key}>"
    pair_end: "{ns}</{key}>"
    end: "{ns}</invoke>"
    nested: true
    alone: anywhere
reasoning:
  - {open: "<mm:think>", close: "</mm:think>", opener_optional: true}
tokens: ["{token}"]
examples:
  - text: ']<]minimax[>[<tool_call>]<]minimax[>[<invoke name="weather">]<]minimax[>[<city>Oslo]<]minimax[>[</city>]<]minimax[>[<days>2]<]minimax[>[</days>]<]minimax[>[</invoke>]<]minimax[>[</tool_call>'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
