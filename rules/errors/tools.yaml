# yaml-language-server: $schema=../schema/errors.json
# Errors which say that the model or the server has no tool support.
version: 1
errors:
  - match:
      - (?:does not|doesn't|No endpoints found that) support (?:tools|tool[ -](?:use|calling)|function[ -]calling)\b(?! (?:with|in|when|while|and)\b)
      - (?:^|[^\w\s-] ?|\b(?:that|because|but|and) )(?:tools|tool[ -](?:use|calling)|function[ -]calling)[`']? (?:is|are) not (?:enabled|supported)(?! (?:when|while)\b)
      - requires --(?:enable-auto-tool-choice|tool-call-parser)  # vLLM
      - tools param requires --jinja  # llama.cpp
      - 'Unsupported param: tools\b'
      - support tool use in streaming mode  # Bedrock
      - toolConfig field must be defined  # Bedrock, for past calls in a request without tools
    tools: prompt
