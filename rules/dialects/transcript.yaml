# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Models behind gateways, copying a flattened history
where:
  label: [Tool Use, Tool use, Tool Call, Tool call, Calling tool]
bodies:
  - grammar: named-json
    header: '[Called function "{name}" with args:'
    end: "]"
  - grammar: named-json
    header: "[{label}: {name}("
    end: ") ]"
examples:
  - text: '[Called function "weather" with args: {"city": "Oslo", "days": 2}]'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '[Tool Use: weather({"city": "Oslo"})]'
    calls: [{name: weather, arguments: {city: Oslo}}]
