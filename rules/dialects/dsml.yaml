# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: DeepSeek V3.2 and later, GigaChat 3.5
where:
  bar: [｜｜, ｜, "||", "|"]
  language: [DSML, GCML]
  ns: ["{bar} {language} {bar} ", " {bar} {language} {bar} "]
  own: ["{ns}", ""]
  section: [function_calls, tool_calls, tool_use, toolcalls, calls]
  typed: [' string="{type}"', ""]
open: <{ns}{section}>
close: </{ns}{section}>
bodies:
  - &tags
    grammar: tag-pairs
    header: <{ns}invoke name="{name}" >
    pair: <{ns}parameter name="{key}"{typed} >
    pair_end: </{ns}parameter>
    end: </{ns}invoke>
    text_types: ["true"]
    alone: anywhere
  - <<: *tags  # A call with no arguments may close itself.
    header: <{ns}invoke name="{name}"
    end: />
  - grammar: named-json
    header: <{ns}invoke name="{name}" >
    end: </{ns}invoke>
    alone: anywhere
  - grammar: tag-pairs  # Prompted in Cline's style, it puts its token before the tool's name.
    header: <{ns}{tool}>
    pair: <{key}>
    pair_end: </{key}>
    end: </{ns}{tool}>
    framing: paired
    alone: anywhere
  - <<: *tags  # Its token may be on some tags and not on others.
    header: ['<{ns}invoke name="{name}" >', "<function> <name>{tool}</name>"]
    pair: <{own}parameter name="{key}"{typed} >
    pair_end: </{own}parameter>
examples:
  - text: |-
      <｜DSML｜tool_calls>
      <｜DSML｜invoke name="weather">
      <｜DSML｜parameter name="city" string="true">Oslo</｜DSML｜parameter>
      <｜DSML｜parameter name="days" string="false">2</｜DSML｜parameter>
      </｜DSML｜invoke>
      </｜DSML｜tool_calls>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<|DSML| calls><|DSML| invoke name="weather">{"city": "Oslo", "days": 2}</|DSML| invoke></|DSML| calls>'
    calls: *call
  - text: '< | DSML | tool_use>< | DSML | invoke name="now"/></ | DSML | tool_use>'
    calls: [{name: now, arguments: {}}]
  - text: '<｜GCML｜tool_calls><｜GCML｜invoke name="now"></｜GCML｜invoke></｜GCML｜tool_calls>'
    calls: [{name: now, arguments: {}}]
  - text: '<｜DSML｜weather><city>Oslo</city></｜DSML｜weather>'
    calls: [{name: weather, arguments: {city: Oslo}}]
