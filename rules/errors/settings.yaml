# yaml-language-server: $schema=../schema/errors.json
# Refusals whose cure is to set something, or that name a setting only by what it does.
version: 1
errors:
  - match: enable \S{0,20}include_?server_?side_?tool_?invocations
    request: {settings: {built_in_tools: {set: {toolConfig.includeServerSideToolInvocations: true}}}}
  - match: use \W?thinking\.type\.adaptive
    request: {settings: {adaptive_thinking: {set: {thinking.type: adaptive}, omit: [thinking.budget_tokens]}}}
  - match: (?:not|doesn't) support (?:thinking|reasoning)\b
    unless: tool.?choice
    setting: reasoning_effort
