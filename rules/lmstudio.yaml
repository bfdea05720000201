# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match:
  ports: [1234]  # Other servers use it too, so nothing below takes anything from the model.
  replies:  # A stream gives the model's name as the fingerprint, and a whole reply has `stats` before that.
    - '"model": ?("[^"]+"),\s*"system_fingerprint": ?\1'
    - '"stats": ?\{\},\s*"system_fingerprint"'
upstream:
  url: http://127.0.0.1:1234/v1
request:
  schemas:
    - tidy  # A root is refused without the type `object`,
    - object_root  # as a union,
    - root_properties  # and without properties.
