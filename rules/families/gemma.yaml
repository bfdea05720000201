# yaml-language-server: $schema=../schema/family.json
# Google's open models. The chat templates before Gemma 4 check the order of roles.
version: 1
match: {models: ["*gemma*"]}
request:
  custom_tools: functions
models:
  "*gemma-[23]*": &strict
    request:
      history: {with: [system_first, alternate_roles]}
      settings:
        developer_role: {roles: {developer: system}}
  "*gemma[23]*": *strict
  "medgemma*": *strict
