# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: MiniCPM5
bodies:
  - grammar: tag-pairs
    header: <function name="{name}">
    pair: <param name="{key}">
    pair_end: </param>
    end: </function>
    cdata: true
examples:
  - text: <function name="weather"><param name="city"><![CDATA[Oslo]]></param><param name="days">2</param></function>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
