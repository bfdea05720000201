# yaml-language-server: $schema=../schema/errors.json
# Refusals of a setting that the client chose for another model.
version: 1
errors:
  - match: max_?(?:completion_?|output_?)?tokens.{0,80}(?:too (?:large|high|big)|exceed|cannot be greater)
    setting: max_tokens
  - match:
      - reasoning[_.]?effort
      - thinking[_ ]?budget
      - not support thinking
    setting: reasoning_effort
  - match: parallel_tool_calls
    setting: parallel_tool_calls
  - match: stream_options
    setting: stream_options
  - match: \btemperature\b
    setting: temperature
  - match: \btop_?p\b
    setting: top_p
  - match: \btop_?k\b
    setting: top_k
  - match: presence_?penalty
    setting: presence_penalty
  - match: frequency_?penalty
    setting: frequency_penalty
