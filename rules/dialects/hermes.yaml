# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Hermes 2 to 4, Qwen2.5, Qwen3, QwQ, Granite 4.0, ERNIE 4.5
open: [<tool_call>, <tools>]
close: [</tool_call>, </tools>]
bodies: [bare-json]
reasoning:
  - {open: <think>, close: </think>, opener_optional: true}
  - {open: <thinking>, close: </thinking>, opener_optional: true}
  - {open: [<THINK>, <thought>, <reasoning>], close: [</THINK>, </thought>, </reasoning>]}
results:
  - {open: <tool_response>, close: </tool_response>}
  - {open: <tool_result>, close: </tool_result>}
  - {open: [<tool_output>, <function_response>, <function_result>], close: [</tool_output>, </function_response>, </function_result>]}
where:
  role: [user, assistant, system, tool, observation]
turn_tokens: [<|im_end|>, "<|im_start|> {role}", "<|{role}|>", <|endoftext|>]
tokens: ["<|{word}|>"]
write:
  default: true  # Most open models have seen it.
  call: |-
    <tool_call>
    {"name": "{name}", "arguments": {json}}
    </tool_call>
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: |-
      <tool_call>
      {"name": "weather", "arguments": {"city": "Oslo", "days": 2}}
      </tool_call>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <tools>{'arguments':{'city':'Oslo','days':2,},'name':'weather'}</tools>
    calls: *call
  - text: '<think>Or <tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>?</think>No.'
    calls: []
