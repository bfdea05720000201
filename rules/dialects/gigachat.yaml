# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: GigaChat 3 and 3.1
open: ["<|message_sep|> function call<|role_sep|>", "function call<|role_sep|>", <|function_call|>]
close: </s>
close_optional: true
bodies:
  - bare-json
  - grammar: named-json  # With its tokens stripped.
    header: "function call{gap}\n{ \"name\" : \"{tool}\" , \"arguments\" :"
    end: "}"
    alone: line-start
examples:
  - text: '<|function_call|>{"name": "weather", "arguments": {"city": "Oslo"}}'
    calls: &call [{name: weather, arguments: {city: Oslo}}]
  - text: "<|message_sep|>\n\nfunction call<|role_sep|>\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}"
    calls: *call
  - text: "\n\nfunction call\n{\"name\": \"weather\", \"arguments\": {\"city\": \"Oslo\"}}"
    calls: *call
