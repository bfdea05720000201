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
request:
  schemas:
    - inline_refs  # A parameter behind $ref tends to come back as a JSON string.
  tool_names: {longest: 64, punctuation: "-"}
