# yaml-language-server: $schema=../schema/family.json
# Mistral's models. Its tokenizer and its chat templates make the same demands as its API.
version: 1
match: {models: ["*mistral*", "*mixtral*", "*devstral*", "*codestral*", "*magistral*", "*ministral*", "*pixtral*"]}
request:
  schemas:
    - hoist_required  # A list among the properties is no schema.
    - drop: [$id, $schema]  # They upset its grammar check.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with:
      - id_pattern: "[a-zA-Z0-9]{9}"  # Any other id is refused.
      - reply_after_results  # A user message straight after a result is refused.
      - system_first  # So is a later system message,
      - alternate_roles  # and "conversation roles must alternate".
  custom_tools: functions
  settings:
    developer_role: {roles: {developer: system}}
