# yaml-language-server: $schema=../schema/errors.json
# Errors which say that the conversation no longer fits the model's context.
version: 1
errors:
  - match:
      - context_length_exceeded
      - maximum context length
      - exceeds the (?:available )?context (?:size|window)
      - exceeds the maximum number of tokens allowed
      - range of input length should be
    unless: "is too large:"  # vLLM names the context length too when the limit on the output is what does not fit.
    context: overflow
