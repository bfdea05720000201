# yaml-language-server: $schema=../schema/errors.json
# Errors which say that the server could not make a call of what its own model wrote. The model is asked again.
version: 1
errors:
  - match:
      - error parsing tool call  # Ollama
      - XML syntax error on line \d+  # Ollama's parser for Qwen
      - "failed to parse JSON:|^invalid character|incomplete GLM tool call|mismatched arg_key|empty function name"  # Ollama
      - ^tool '[^']{1,200}' not found|returned invalid tool call arguments  # Ollama
      - Failed to parse generated text  # TGI
      - Failed to parse input at pos \d+  # llama.cpp
      - output (?:that )?does not match the expected [\w -]{1,40}format  # llama.cpp
      - \btool_use_failed\b|\boutput_parse_failed\b  # Groq
      - Failed to call a function\. Please adjust your prompt  # Groq
      - Tool call validation failed  # Groq
      - unexpected tokens remaining in message header  # vLLM's parser for Harmony
      - Model produced invalid sequence as part of ToolUse  # Bedrock
    model_output: unparsed
