# yaml-language-server: $schema=schema/provider.json
version: 1
extends: gemini
match:
  hosts: [aiplatform.googleapis.com, "*-aiplatform.googleapis.com", "aiplatform.*.rep.googleapis.com",
          cloudcode-pa.googleapis.com]
upstream:  # The address holds your project and region, so give it with --upstream vertex=URL.
  protocol: gemini
  key_command: [gcloud, auth, print-access-token]
request:
  schemas:
    with:
      - bare_unions  # Nothing may stand beside anyOf, not even a description.
      - type_everything  # Every schema needs a type.
oauth: []  # cloud-platform is enough here.
models:
  "claude-*":  # Served from the same hosts, under Anthropic's rules.
    family: claude
    request: {tools_like: anthropic}
    response: {markerless: false, stream_arguments: true}
