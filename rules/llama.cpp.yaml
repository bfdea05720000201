# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
upstream: {url: "http://127.0.0.1:8080/v1"}
request:
  schemas:  # It compiles each schema into a grammar.
    - tidy  # A value of the wrong kind stops that.
    - plain_refs  # So does a reference that leads nowhere, and it would fetch a remote one.
    - describe: [pattern]  # It wants anchors, and fails on nested groups and on \S.
    - describe_above: {minLength: 1000, maxLength: 1000, minItems: 1000, maxItems: 1000}  # Each repeat is a rule.
  strict: []  # A family's limits are those of its maker's API.
  custom_tools: functions
  settings: {forced_call: false}
