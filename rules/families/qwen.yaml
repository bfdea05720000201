# yaml-language-server: $schema=../schema/family.json
# Alibaba's models.
version: 1
match: {models: ["qwen*", "qwq*"]}
request:
  custom_tools: functions
models:
  "qwen3.[5-9]*":  # Their chat template says "System message must be at the beginning" and "Unexpected message role".
    request:
      history: {with: [system_first]}
      settings:
        developer_role: {roles: {developer: system}}
