# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Gemini, Gemma 3
where:
  fence: ["````", "```", "~~~"]
open: ["{fence}tool_code", "{fence}tool_call", "tool_code{gap}\n"]
close: "{fence}"
bodies:
  - grammar: python-call
    peel: [print, python]
  - bare-json
name_prefixes: [default_api.]
results:
  - {open: ["```tool_outputs", "```tool_output"], close: "\n```"}
turn_tokens: [<start_of_turn>, <end_of_turn>]
tokens: [<start_of_turn>, <end_of_turn>, <start_of_image>, <end_of_image>, <bos>, <eos>]
write:
  section: "```tool_code\n{calls}\n```"
  call: "{name}({keywords})"
  result: "```tool_output\n{result}\n```"
examples:
  - text: |-
      ```tool_code
      print(default_api.weather(city="Oslo", days=2))
      ```
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: |-
      tool_code
      weather(city = 'Oslo', days = 2)
    calls: *call
  - text: |-
      ```tool_code
      weather(city="Oslo")
      total = 1 + 1
      ```
    calls: []
