# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Models prompted in the style of Cline or Roo Code; DeepSeek; MiroThinker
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
  - grammar: named-json  # It comes last, since a client in Cline's style declares use_mcp_tool itself.
    header: <use_mcp_tool> <server_name>{word}</server_name> <tool_name>{tool}</tool_name> <arguments>
    end: </arguments> </use_mcp_tool>
examples:
  - text: |-
      <weather>
      <city>Oslo</city>
      <days>2</days>
      </weather>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<weather>{"city": "Oslo", "days": 2}</weather>'
    calls: *call
  - text: '<use_mcp_tool><server_name>sky</server_name><tool_name>weather</tool_name><arguments>{"city": "Oslo", "days": 2}</arguments></use_mcp_tool>'
    calls: *call
  - text: <weather><h1>Sunny</h1></weather>
    calls: []
