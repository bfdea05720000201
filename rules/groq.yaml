# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.groq.com]}
upstream: {url: "https://api.groq.com/openai/v1", key_env: GROQ_API_KEY}
request:
  schemas:
    - tidy
