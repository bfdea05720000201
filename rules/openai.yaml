# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: gpt
match: {hosts: [api.openai.com, "*.api.openai.com", chatgpt.com]}
upstream:
  url: https://api.openai.com/v1
  protocol: [openai-chat, openai-responses]
  key_env: OPENAI_API_KEY
  translated:  # These models refuse an effort, and more tokens than they can write.
    "gpt-4*": {max_tokens: 16384, omit: [reasoning_effort]}
    "gpt-4.1*": {max_tokens: 32768}
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  draft_window: 0  # They put no think tags in their text.
  stream_arguments: true
  retries: 0  # Their calls are seldom wrong, and their tokens are dear.
