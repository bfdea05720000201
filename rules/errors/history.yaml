# yaml-language-server: $schema=../schema/errors.json
# Refusals of a conversation's shape. They are about an order or a lack, so no one place shows the cure.
version: 1
errors:
  - match: missing a? ?thought_?signature|thought_?signature.{0,40}(?:missing|required)
    history: sign_calls
  - match: reasoning_content.{0,80}(?:passed back|missing)
    history: {fill_reasoning: every_turn}
  - match: provided without its required (?:'reasoning'|following) item
    history: pair_reasoning
  - match: Items are not persisted when|Duplicate item found with id|Item with id \S+ not found
    history: item_ids
  - match:
      - must be followed by tool messages|without `?tool_result|No tool output found
      - number of function (?:response parts|calls and responses)
    history: answer_calls
  - match: must be a response to a prece|unexpected `?tool_use_id|No tool call found
    history: keep_orphans
  - match: Unexpected role 'user' after role 'tool'|blocks and tool result blocks cannot be provided in the same turn
    history: reply_after_results
  - match: Unexpected role 'tool' after|function response turn comes immediately after
    history: order_results
  - match: blocks and tool use blocks cannot be provided in the same turn|either content or tool_calls, but not both
    history: split_text_from_calls
  - match: only supports? (?:a )?single tool.?calls?|only one tool.?call
    history: one_call_per_turn
  - match: roles must alternate|must alternate between|not support successive user or assistant
    history: alternate_roles
  - match:
      - function call turn comes immediately after|no user (?:query|message|turn)
      - (?:start|begin) with a user|first (?:\S+ )?(?:message|content) (?:must|should)
    history: start_with_user
  - match:
      - no user (?:query|message|turn)|at least one (?:user )?message|\bprefill
      - end with a user|last (?:role|message) (?:must|should|user)
    history: end_with_user
  - match: (?:content|text|message)\b.{0,60}(?:non-?empty|non-whitespace|(?:not be|is|cannot be) (?:empty|blank))
    history: fill_empty
  - match: '(?:tool_use|tool_call|call)[`_ ]{0,3}ids? must be unique|Duplicate.{0,20}call_id'
    history: unique_ids
  - match: Tool call id was|Tool call IDs should be
    history: {id_pattern: "[a-zA-Z0-9]{9}"}
  - match: function\.arguments.{0,60}JSON|Invalid tool arguments|tool_use\.input
    history: mend_arguments
  - match: function_?response\.name.{0,10}Name cannot be empty
    history: name_results
