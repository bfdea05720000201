# yaml-language-server: $schema=../schema/errors.json
# Refusals of a setting that the client chose for another model.
version: 1
errors:
  - match: max_?(?:completion_?|output_?)?tokens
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
