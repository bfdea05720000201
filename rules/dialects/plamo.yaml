# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: PLaMo 3
where:
  typed: ["<|plamo:constrain|>json", ""]
  message: ["<|plamo:msg|>", ""]
open: ["<|plamo:begin_tool_requests:plamo|>", "<|plamo:begin_tool_request:plamo|>"]
close: ["<|plamo:end_tool_requests:plamo|>", "<|plamo:end_tool_request:plamo|>"]
bodies:
  - grammar: named-json
    header: <|plamo:begin_tool_name:plamo|>{name}<|plamo:end_tool_name:plamo|> <|plamo:begin_tool_arguments:plamo|>{typed}{message}
    end: <|plamo:end_tool_arguments:plamo|>
examples:
  - text: '<|plamo:begin_tool_requests:plamo|><|plamo:begin_tool_request:plamo|><|plamo:begin_tool_name:plamo|>weather<|plamo:end_tool_name:plamo|><|plamo:begin_tool_arguments:plamo|><|plamo:constrain|>json<|plamo:msg|>{"city": "Oslo"}<|plamo:end_tool_arguments:plamo|><|plamo:end_tool_request:plamo|><|plamo:end_tool_requests:plamo|>'
    calls: [{name: weather, arguments: {city: Oslo}}]
