# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: MiniCPM5
where:
  quote: ['"', "'"]
  blank: [ĊĊ, Ċ, Ġ, ""]
bodies:
  - &tags
    grammar: tag-pairs
    header: <function name={quote}{name}{quote}>
    pair: <param name={quote}{key}{quote}>
    pair_end: </param>
    end: </function>
    cdata: true
  - <<: *tags  # A server may leave the tokenizer's own space and line break.
    header: <functionĠname="{name}">
    pair: '{blank}<paramĠname="{key}">'
    end: "{blank}</function>"
    replace: {Ġ: " ", Ċ: "\n"}
examples:
  - text: <function name="weather"><param name="city"><![CDATA[Oslo]]></param><param name="days">2</param></function>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<functionĠname="weather">Ċ<paramĠname="city">NewĠYork</param>Ċ</function>'
    calls: [{name: weather, arguments: {city: New York}}]
