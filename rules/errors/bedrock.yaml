# yaml-language-server: $schema=../schema/errors.json
# What some of Bedrock's models refuse.
version: 1
errors:
  - match: Conversation blocks and tool use blocks cannot be provided in the same turn
    history: split_text_from_calls
  - match: Conversation blocks and tool result blocks cannot be provided in the same turn
    history: reply_after_results
  - match: support tool use in streaming mode
    tools: prompt
