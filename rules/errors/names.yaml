# yaml-language-server: $schema=../schema/errors.json
# Refusals of the name of a property or a tool.
version: 1
errors:
  - match: Property keys should match
    schemas: {property_names: {longest: 64}}
  - match:
      - Invalid function name
      - '(?:function name|(?:tools|declarations|tool_calls|input)\S{0,60}\.name)\b.{0,120}(?:pattern|too long|at most|must start|invalid)'
    tool_names: {longest: 64, punctuation: "-", letter_first: true}
