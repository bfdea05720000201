# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: DeepSeek V3.1
where:
  bar: [｜, "|"]
  low: [▁, _]
open: ["<{bar}tool{low}calls{low}begin{bar}>", "<{bar}tool{low}call{low}begin{bar}>"]
close: ["<{bar}tool{low}calls{low}end{bar}>", "<{bar}tool{low}call{low}end{bar}>"]
bodies:
  - grammar: named-json
    header: "{name} <{bar}tool{low}sep{bar}>"
results:
  - {open: <｜tool▁output▁begin｜>, close: <｜tool▁output▁end｜>}
turn_tokens: [<｜end▁of▁sentence｜>, <｜User｜>, <｜Assistant｜>, <｜tool▁outputs▁begin｜>]
tokens: [<｜]
write:
  section: <｜tool▁calls▁begin｜>{calls}<｜tool▁calls▁end｜>
  between: ""
  call: <｜tool▁call▁begin｜>{name}<｜tool▁sep｜>{json}<｜tool▁call▁end｜>
  result: <｜tool▁output▁begin｜>{result}<｜tool▁output▁end｜>
examples:
  - text: '<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>weather<｜tool▁sep｜>{"city": "Oslo", "days": 2}<｜tool▁call▁end｜><｜tool▁calls▁end｜>'
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
