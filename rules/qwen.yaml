# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: ["dashscope*.aliyuncs.com", "*.dashscope.aliyuncs.com", portal.qwen.ai, chat.qwen.ai]}
upstream:
  url: https://dashscope-intl.aliyuncs.com/compatible-mode/v1
  key_env: DASHSCOPE_API_KEY
  translated:  # Claude Code asks for 128000 tokens, and more than a model can write is refused.
    "*": {max_tokens: 32768}
    "qwen3-coder*": {max_tokens: 65536}
    "qwen-max*": {max_tokens: 8192}
    "qwen[3-9]*": {thinking_off: {enable_thinking: false}}
    "*thinking*": {thinking_off: {}}  # These refuse to stop.
    "*coder*": {thinking_off: {}}  # These do not think.
request:
  schemas:
    - hoist_required  # A list among the properties is no schema.
    - inline_refs  # A parameter behind $ref tends to come back as a JSON string.
  tool_names: {longest: 64, punctuation: "-"}
  history: {without: [system_first]}
  settings:
    developer_role: {when: {protocol: openai-chat}, roles: {developer: system}}
    forced_call:  # tool_choice "does not support being set to required or object in thinking mode".
      when: {protocol: openai-chat, tools: forced, enable_thinking: true}
      relax_choice: auto
models:
  "qwen3.[5-9]*":
    request:
      settings:
        forced_call:  # They think by default.
          {when: {protocol: openai-chat, tools: forced}, unless: {enable_thinking: false}, relax_choice: auto}
  "qwen3-[0-9]*b":
    request:
      settings:
        whole_reply:  # "enable_thinking must be set to false for non-streaming calls".
          when: {protocol: openai-chat}
          unless: {stream: true}
          set: {enable_thinking: false}
