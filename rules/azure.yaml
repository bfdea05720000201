# yaml-language-server: $schema=schema/provider.json
version: 1
extends: openai  # The same models behind the same checks.
match: {hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]}
