# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [ollama.com]}
upstream: {url: "http://127.0.0.1:11434/v1"}
