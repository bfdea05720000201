# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Mistral 7B v0.3, Mistral Nemo
open: "[TOOL_CALLS]"
close: </s>
close_optional: true
bodies: [bare-json]
examples:
  - text: '[TOOL_CALLS] [{"name": "weather", "arguments": {"city": "Oslo", "days": 2}, "id": "a1B2c3D4e"}]'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
