# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Qwen2.5, writing a turn's first token in place of its opener
open: <|im_start|>
other_bodies: false
bodies: [bare-json]
examples:
  - text: '<|im_start|>{"name": "weather", "arguments": {"city": "Oslo"}}'
    calls: [{name: weather, arguments: {city: Oslo}}]
