# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: deepseek
match: {hosts: [api.deepseek.com]}
upstream:
  url: https://api.deepseek.com/v1
  key_env: DEEPSEEK_API_KEY
  translated:  # Claude Code asks for 128000 tokens, and more than a model can write is refused.
    "*": {max_tokens: 393216, thinking_off: {thinking: {type: disabled}}}
    deepseek-chat: {max_tokens: 8192, thinking_off: {}}
    deepseek-reasoner: {max_tokens: 65536, thinking_off: {}}
models:
  "deepseek-v4-pro*": {request: {history: {with: [drop_media: [image, audio, video, file]]}}}  # It takes only text.
