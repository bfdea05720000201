# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
upstream: {url: "http://127.0.0.1:8000/v1"}
