# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Kimi K2 to K2.7
open: [<|tool_calls_section_begin|>, <|tool_call_section_begin|>, <|tool_call_begin|>]
close: [<|tool_calls_section_end|>, <|tool_call_section_end|>, <|tool_call_end|>]
bodies:
  - grammar: named-json
    header: "{name} <|tool_call_argument_begin|>"
  - grammar: named-json  # The openers can be lost.
    header: "{tool} <|tool_call_argument_begin|>"
    alone: anywhere
name_prefixes: [functions.]
reasoning:
  - {open: ◁think▷, close: ◁/think▷, opener_optional: true}
turn_tokens: [<|im_user|>, <|im_assistant|>, <|im_system|>]
write:
  section: <|tool_calls_section_begin|>{calls}<|tool_calls_section_end|>
  between: ""
  call: <|tool_call_begin|>functions.{name}:{index}<|tool_call_argument_begin|>{json}<|tool_call_end|>
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: '<|tool_calls_section_begin|><|tool_call_begin|>functions.weather:0<|tool_call_argument_begin|>{"city": "Oslo", "days": 2}<|tool_call_end|><|tool_calls_section_end|>'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: 'functions.weather:0{"city": "Oslo", "days": 2}'
    calls: *call
  - text: 'weather:0<|tool_call_argument_begin|>{"city": "Oslo"}<|tool_calls_section_end|>'
    calls: [{name: weather, arguments: {city: Oslo}}]
