# yaml-language-server: $schema=../schema/errors.json
# Refusals of a limit on the output.
version: 1
errors:
  - match:
      - 'max_tokens: \d+ > {limit}'
      - 'max_?(?:completion_?|output_?)?tokens.{0,80}?(?:at most|less than or equal to|<=) `?{limit}'
      - 'max_?(?:completion_?|output_?)?tokens.{0,40}?\[1, ?{limit}\]'
      - 'max_?(?:completion_?|output_?)?tokens is limited to {limit}'
      - 'maximum (?:value for `?max_\w*tokens`? is|tokens you requested exceeds the model limit of) {limit}'
    setting: max_tokens
  # The prompt and the limit do not fit together. With no limit, the server uses the room that is left, or says that
  # there is none.
  - match:
      - maximum context length.{0,120}requested [1-9]\d* output tokens
      - maximum context length.{0,200}\b[1-9]\d* (?:tokens )?(?:in|for) the (?:completion|output)
    request: {settings: {no_room_for_max_tokens: {omit: [max_tokens]}}}
