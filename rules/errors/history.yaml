# yaml-language-server: $schema=../schema/errors.json
# Refusals of past calls and results.
version: 1
errors:
  - match: thought_?signature
    history: sign_calls
  - match: reasoning_content.{0,80}(?:passed back|missing)
    history: {fill_reasoning: every_turn}
  - match:
      - must be followed by tool messages
      - without `?tool_result
      - No tool output found
    history: answer_calls
  - match: number of function (?:response parts|calls and responses)
    history: answer_calls
  - match:
      - must be a response to a prece
      - unexpected `?tool_use_id
      - No tool call found
    history: keep_orphans
  - match: Unexpected role 'user' after role 'tool'
    history: reply_after_results
  - match:
      - Unexpected role 'tool' after
      - function response turn comes immediately after
    history: order_results
  - match: function call turn comes immediately after
    history: open_with_user
  - match:
      - '(?:tool_use|tool_call|call)[`_ ]{0,3}ids? must be unique'
      - Duplicate.{0,20}call_id
    history: unique_ids
  - match:
      - Tool call id was
      - '(?:tool_calls\[\d+\]\.id|tool_use[._]id|call_id)''?: string (?:too|should)'
    history: {id_pattern: "[a-zA-Z0-9]{9}"}
  - match:
      - function\.arguments.{0,60}JSON
      - Invalid tool arguments
      - tool_use\.input
    history: mend_arguments
  - match: "tool_calls'?: empty array"
    history: drop_empty_calls
