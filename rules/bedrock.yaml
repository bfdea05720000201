# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match:
  hosts: ["bedrock-runtime.*.amazonaws.com", "bedrock-runtime-fips.*.amazonaws.com", "bedrock-runtime.*.api.aws",
          "*.bedrock-runtime.*.vpce.amazonaws.com"]
request:
  schemas:
    with: [object_root]  # The type at the root must be object.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with:
      - id_pattern: "[a-zA-Z0-9_.:-]{1,64}"
      - open_with_user  # A conversation must start with a user message.
models:  # An id may start with a region, as in us.meta.llama4-scout-17b-instruct-v1:0.
  "*anthropic.claude*":
    request: {history: {with: [id_pattern: "[a-zA-Z0-9_-]{1,64}"]}}
    response: {markerless: false, stream_arguments: true}
  "*meta.llama*":
    request: {history: {with: [reply_after_results]}}  # Results and text "cannot be provided in the same turn".
  "*deepseek.r1*":
    request: {tools: prompt}  # "This model doesn't support tool use".
