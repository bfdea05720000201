# yaml-language-server: $schema=../schema/errors.json
# Refusals of a limit on the output that name the highest one.
version: 1
errors:
  - match:
      - 'max_tokens: \d+ > {limit}'
      - 'max_?(?:completion_?|output_?)?tokens.{0,80}?(?:at most|less than or equal to|<=) `?{limit}'
      - 'max_?(?:completion_?|output_?)?tokens.{0,40}?\[1, ?{limit}\]'
    setting: max_tokens
