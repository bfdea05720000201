# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Ergo
open: <ctrl3>
close: <ctrl4>
bodies: [bare-json]
examples:
  - text: '<ctrl3>{"name":"weather","arguments":{"city":"Oslo"}}<ctrl4>'
    calls: [{name: weather, arguments: {city: Oslo}}]
