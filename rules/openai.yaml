# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: gpt
match: {hosts: [api.openai.com, "*.api.openai.com", chatgpt.com]}
upstream:
  url: https://api.openai.com/v1
  protocol: [openai-chat, openai-responses]
  key_env: OPENAI_API_KEY
  translated:
    "gpt-*":  # From GPT-5.4 on, tools and reasoning go together only over Responses, and GPT-6 may not stop reasoning.
      protocol: openai-responses
      efforts: [low, medium, high, xhigh]
      omit: [temperature, top_p, stop]
    "gpt-5.[4-9]*": {efforts: [none, low, medium, high, xhigh]}
    "gpt-5.[1-3]": &chat {protocol: openai-chat, efforts: [none, low, medium, high]}
    "gpt-5.[1-3]-*": *chat
    "gpt-5": &first {protocol: openai-chat, efforts: [minimal, low, medium, high]}
    "gpt-5-*": *first
    "gpt-5*-chat*": {protocol: openai-chat, omit: [reasoning_effort]}
    "*codex*": {protocol: openai-responses, efforts: [low, medium, high]}  # These are not served over Chat.
    "*-pro*": {protocol: openai-responses, efforts: [high]}
    "gpt-5.[2-9]-pro*": {efforts: [medium, high, xhigh]}
    "gpt-oss*": {protocol: openai-chat, efforts: [], omit: []}
    "gpt-[34]*": {protocol: openai-chat, omit: [reasoning_effort]}  # These refuse an effort,
    "gpt-4*": {max_tokens: 16384}  # and more tokens than they can write.
    "gpt-4.1*": {max_tokens: 32768}
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  windows_paths: false  # They escape their backslashes.
  stream_arguments: true
  retries: 0  # Their calls are seldom wrong, and their tokens are dear.
models:  # "Function tools with reasoning_effort are not supported in /v1/chat/completions".
  "gpt-5.[45]*":
    request:
      settings:
        reasoning_with_tools:
          when: {protocol: openai-chat, tools: some}
          unless: {reasoning_effort: [none, null]}
          send_as: openai-responses
        messages: &messages {when: {protocol: anthropic}, send_as: openai-responses}  # Messages is not served at all.
  "gpt-5.[6-9]*": &reasons_by_default
    request:
      settings:
        reasoning_with_tools:
          when: {protocol: openai-chat, tools: some}
          unless: {reasoning_effort: none}
          send_as: openai-responses
        messages: *messages
  "gpt-[6-9]*": *reasons_by_default
