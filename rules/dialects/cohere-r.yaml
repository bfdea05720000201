# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Command R, Command R+
open: "Action: ```json"
close: "```"
position: line-start
bodies: [bare-json]
examples:
  - text: |-
      Action: ```json
      [{"tool_name": "weather", "parameters": {"city": "Oslo", "days": 2}}]
      ```
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
