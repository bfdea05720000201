# yaml-language-server: $schema=../schema/errors.json
# Errors which say that the conversation no longer fits the model's context.
version: 1
errors:
  - match:
      - context[_ ](?:length|window|size)[_ ](?:has been )?exceeded
      - max(?:imum)? (?:context|prompt) (?:length|size)
      - (?:prompt|input) (?:is )?too long
      - (?:longer|greater) than the (?:model's )?(?:context|maximum model) length
      - exceeds the (?:model's )?context length
      - context window exceeds limit
      - exceeded model token limit
      - prompt exceeds max length
      - prompt token count of \d+ exceeds the limit
      - exceeds (?:the )?maximum allowed input length
      - reduce the length of the messages
      - exceeds the (?:available )?context (?:size|window)
      - exceeds the maximum number of tokens allowed
      - range of input length should be
      - exceeds? (?:the )?(?:max_model_len|context limit)
      - inputs` (?:tokens \+ `max_new_tokens` )?must (?:have less than|be <=)
      - when context the overflows
    unless: "is too large:"  # vLLM names the context length too when the limit on the output is what does not fit.
    context: overflow
