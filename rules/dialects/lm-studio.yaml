# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: LM Studio, for a model whose template has no tools
open: "[TOOL_REQUEST]"
close: "[END_TOOL_REQUEST]"
bodies: [bare-json]
results:
  - {open: "[TOOL_RESULT]", close: "[END_TOOL_RESULT]"}
examples:
  - text: '[TOOL_REQUEST]{"name": "weather", "arguments": {"city": "Oslo"}}[END_TOOL_REQUEST]'
    calls: [{name: weather, arguments: {city: Oslo}}]
