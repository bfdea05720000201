# yaml-language-server: $schema=schema/provider.json
version: 1
extends: openai  # The same models behind the same checks.
family: by_model  # It also serves other makers' models.
match: {hosts: ["*.openai.azure.com", "*.cognitiveservices.azure.com", "*.services.ai.azure.com"]}
response: {retries: 1}
