# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: xLAM, Qwen2.5-Coder, and any JSON dialect once its tokens are stripped
open: "{fence}{label}"
close: "{fence}"
position: whole-reply
where:
  fence: ["````", "```", "~~~"]
  label: [json, JSON, python, py, xml, ""]
bodies:
  - grammar: json-call
    name_keys: [name, tool_name, function_name, function, tool, recipient_name, action, tool_call]
    argument_keys: [arguments, parameters, args, params, input, tool_input, tool_args, action_input]
    inner_keys: [tool_calls, function, tool_call, function_call, tool_uses]
    envelope_names: [multi_tool_use.parallel, multi_tool_use, parallel]
    ignored_keys: [type, id, tool_call_id, call_id, index]
    alone: whole-reply
    before_closer: true  # A server may strip the opener and leave the closer.
  - {grammar: json-call, name_as_key: true, alone: whole-reply}
  - bare-python
name_prefixes: [functions., "functions:", functions/, tools., tools/, "tools:"]
examples:
  - text: '{"name": "weather", "arguments": {"city": "Oslo", "days": 2}}'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: |-
      ```json
      {"tool_calls": [{"type": "function", "function": {"name": "weather", "arguments": "{\"city\": \"Oslo\", \"days\": 2}"}}]}
      ```
    calls: *call
  - text: |-
      One moment.
      {"name": "weather", "arguments": {"city": "Oslo", "days": 2}}
      </tool_call>
    calls: *call
    rest: "One moment.\n"
  - text: '{"tool_call": "weather", "parameters": {"city": "Oslo", "days": 2}}'
    calls: *call
  - text: '[{"weather": {"city": "Oslo", "days": 2}}]'
    calls: *call
  - text: '{"name": "weather", "description": "A forecast.", "parameters": {}}'
    calls: []
  - text: '{"name": "multi_tool_use.parallel", "arguments": {"tool_uses": [{"recipient_name": "functions.weather", "parameters": {"city": "Oslo"}}]}}'
    calls: [{name: weather, arguments: {city: Oslo}}]
