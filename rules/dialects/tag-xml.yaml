# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Models prompted in the style of Cline or Roo Code; DeepSeek
bodies:
  - grammar: tag-pairs
    header: <{tool}>
    pair: <{key}>
    pair_end: </{key}>
    end: </{tool}>
    framing: paired
    nested: true
  - grammar: named-json
    header: <{tool}>
    end: </{tool}>
examples:
  - text: |-
      <weather>
      <city>Oslo</city>
      <days>2</days>
      </weather>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<weather>{"city": "Oslo", "days": 2}</weather>'
    calls: *call
  - text: <weather><h1>Sunny</h1></weather>
    calls: []
