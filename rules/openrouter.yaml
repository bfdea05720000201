# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [openrouter.ai, "*.openrouter.ai"]}
upstream: {url: "https://openrouter.ai/api/v1", key_env: OPENROUTER_API_KEY}
