# yaml-language-server: $schema=../schema/family.json
# DeepSeek's models. Most hosts pass them on to DeepSeek's own API.
version: 1
match: {models: ["deepseek*", "*-deepseek-*"]}
request:
  schemas:
    - tidy  # A keyword that is null is refused,
    - root_type  # and so is a root without a type.
  strict:  # As OpenAI's, with fewer formats and bounds. It refuses
    - from_openapi  # nullable,
    - object_root  # a union at the root,
    - bare_refs  # keywords beside $ref,
    - merge_all_of  # allOf,
    - one_of_to_any_of  # oneOf,
    - boolean_schemas  # true and false for a schema,
    - merge_tuples  # tuples,
    - array_items  # an array without items,
    - distribute_unions  # properties beside anyOf,
    - need_types  # a schema with no type,
    - close_objects  # an open object,
    - require_all  # an optional property,
    - string_formats: [email, hostname, ipv4, ipv6, uuid]  # other formats,
    - describe: [minLength, maxLength, minItems, maxItems, uniqueItems, contains, minContains, maxContains,
                 unevaluatedItems, minProperties, maxProperties, propertyNames, dependentRequired, not, if, then,
                 else]  # and these keywords.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with:
      - fill_reasoning: every_turn  # Thinking mode wants reasoning_content back.
      - adjacent_results  # Over Responses, any item between a call and its result gives "No tool output found".
  custom_tools: functions
  settings:
    developer_role: {roles: {developer: system}}
models:
  "*deepseek*":
    request:
      settings:
        forced_call:  # It thinks by default, and "thinking mode does not support this tool_choice".
          when: {protocol: [openai-chat, anthropic], tools: forced}
          unless: {thinking.type: disabled}
          relax_choice: auto
  "*deepseek-v[23]*": &unasked {request: {settings: {forced_call: false}}}  # These think only when asked.
  "*deepseek.v[23]*": *unasked
  "*deepseek-chat*": *unasked
  deepseek-reasoner:
    request:
      history: {with: [alternate_roles]}  # It "does not support successive user or assistant messages".
  "deepseek-ai/*": {request: {settings: {forced_call: false}}}  # The open weights, on a server with its own settings.
  "*deepseek-r1*": &older {request: {history: {without: [fill_reasoning]}, settings: {forced_call: false}}}
  "*deepseek-coder*": *older
