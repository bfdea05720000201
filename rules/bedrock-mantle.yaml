# yaml-language-server: $schema=schema/provider.json
# Amazon Bedrock's endpoint for OpenAI's and Anthropic's protocols.
version: 1
extends: generic
match: {hosts: ["bedrock-mantle.*.api.aws"]}
models:
  "claude*": &native  # These call tools natively, so bare JSON is an answer.
    response: {markerless: false, stream_arguments: true}
  "gpt-[5-9]*": *native
