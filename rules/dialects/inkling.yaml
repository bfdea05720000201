# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Inkling
open:
  - "<|message_model|>{name}<|content_invoke_tool_json|>"
  - <|message_model|><|content_invoke_tool_json|>
  - <|content_invoke_tool_json|>
close: [<|end_message|>, <|content_model_end_sampling|>]
close_optional: true
bodies: [bare-json]
reasoning:
  - {open: <|content_thinking|>, close: <|end_message|>}
turn_tokens: [<|message_user|>, <|message_tool|>]
examples:
  - text: '<|message_model|>weather<|content_invoke_tool_json|>{"name": "weather", "args": {"city": "Oslo"}}<|end_message|>'
    calls: [{name: weather, arguments: {city: Oslo}}]
