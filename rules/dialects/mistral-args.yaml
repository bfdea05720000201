# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Mistral Small 3.2, Devstral, Ministral 3
open: "[TOOL_CALLS]"
where:
  id: ["[CALL_ID]{word}", ""]
  slash: [/, ""]
  role: [INST, SYSTEM_PROMPT, AVAILABLE_TOOLS, TOOL_RESULTS]
bodies:
  - grammar: named-json
    header: ["{tool}{id}[ARGS]", "{tool}{id}"]
  - grammar: named-json  # The opener can be lost while [ARGS] stays.
    header: "{tool}{id}[ARGS]"
    alone: anywhere
reasoning:
  - {open: "[THINK]", close: "[/THINK]", opener_optional: true}
results:
  - {open: "[TOOL_RESULTS]", close: "[/TOOL_RESULTS]"}
turn_tokens: ["[INST]"]
tokens: ["[ARGS]", "[CALL_ID]", "[TOOL_CONTENT]", "[{slash}{role}]", <s>]
write:
  between: ""
  call: "[TOOL_CALLS]{name}[ARGS]{json}"
  result: "[TOOL_RESULTS]{result}[/TOOL_RESULTS]"
examples:
  - text: '[TOOL_CALLS]weather[ARGS]{"city": "Oslo", "days": 2}'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '[TOOL_CALLS]weather[CALL_ID]a1B2c3D4e[ARGS]{"city": "Oslo", "days": 2}'
    calls: *call
  - text: 'weather[ARGS]{"city": "Oslo", "days": 2}'
    calls: *call
