# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: DeepSeek V3, R1
where:
  bar: [｜, "|"]
  low: [▁, _]
open: ["<{bar}tool{low}calls{low}begin{bar}>", "<{bar}tool{low}call{low}begin{bar}>"]
close: ["<{bar}tool{low}calls{low}end{bar}>", "<{bar}tool{low}call{low}end{bar}>", "<｜end▁of▁sentence｜>"]
bodies:
  - grammar: named-json
    header: function <{bar}tool{low}sep{bar}> {name} ```json
    end: "```"
  - grammar: named-json
    header: function <{bar}tool{low}sep{bar}> {name}
  - grammar: named-json  # With its tokens stripped.
    header: "function{tool}{gap}\n```json"
    end: "```"
    alone: anywhere
examples:
  - text: |-
      <｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>weather
      ```json
      {"city": "Oslo", "days": 2}
      ```<｜tool▁call▁end｜><｜tool▁calls▁end｜>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: |-
      functionweather
      ```json
      {"city": "Oslo", "days": 2}
      ```
    calls: *call
