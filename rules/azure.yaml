# yaml-language-server: $schema=schema/provider.json
version: 1
extends: openai  # The same models behind the same checks.
family: by_model  # It also serves other makers' models.
match: {hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]}
response: {retries: 1}
models:
  "*deepseek*": &open  # These may write calls and reasoning as text.
    response: &as_text {markerless: true, windows_paths: true, stream_arguments: false}
  "*kimi*": *open
  "*qwen*": *open
  "*stral*": *open
  "*llama*": &no_family {family: false, response: *as_text}
  "*cohere*": *no_family
  "*glm*": *no_family
  "*gpt-oss*": *no_family
  "*grok*": *no_family
  "phi-*": *no_family
