# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: kimi
match: {hosts: [api.moonshot.ai, api.moonshot.cn, api.kimi.com]}
upstream:
  url: https://api.moonshot.ai/v1
  key_env: MOONSHOT_API_KEY
  translated:
    "kimi-k2.[56]*": {thinking_off: {thinking: {type: disabled}}}
request:
  history:
    with: [fill_reasoning: call_turns]  # Here a model may think whatever its name.
models:
  "kimi-k2.[5-9]*": &fixed
    request:
      settings:
        sampling: {omit: [temperature, top_p]}  # Each mode allows one value, which is also its default.
  "kimi-for-coding*": *fixed
