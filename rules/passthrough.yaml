# yaml-language-server: $schema=schema/provider.json
# Changes nothing. Extend it, and list hosts under match, to keep toolmend away from them.
version: 1
