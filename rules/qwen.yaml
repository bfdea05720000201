# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: ["dashscope*.aliyuncs.com", "*.dashscope.aliyuncs.com", portal.qwen.ai, chat.qwen.ai]}
request:
  schemas:
    - inline_refs  # A parameter behind $ref tends to come back as a JSON string.
