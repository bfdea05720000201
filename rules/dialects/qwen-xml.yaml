# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Qwen3-Coder, Qwen3.5 and later, Nemotron 3, Step 3.5, MiMo, Granite 4.2
open: <tool_call>
close: [</tool_call>, </function_invocation>]
where:
  quote: ['"', ""]
  name_tag: [name, tool_name]
  arguments_tag: [arguments, parameters]
  junction: [' , "arguments" :', " }", " ,", ">", ""]
bodies:
  - &tags
    grammar: tag-pairs
    header: <function={quote}{name}{quote}>
    pair: <parameter={quote}{key}{quote}>
    pair_end: [</parameter>, </parameter/>]
    end: </function>
    framing: each
    alone: anywhere
  - <<: *tags  # The header drifts, at times into the form of a parameter.
    header: ["<parameter={tool}>", "<function {tool}>", '<function name="{tool}">', "<name>{tool} </parameter>"]
  - <<: *tags  # Its pairs drift into Claude's form.
    header: ["<function={quote}{name}{quote}>", '<function name="{name}">']
    pair: <parameter name="{key}">
  - grammar: named-json
    header: "<{name_tag}>{name}</{name_tag}> <{arguments_tag}>"
    end: </{arguments_tag}>
  - <<: *tags  # It starts as hermes does, and goes on in tags.
    header: '{ "name" : "{name}"{junction}'
    alone: never
write:
  call: "<tool_call>\n<function={name}>\n{pairs}</function>\n</tool_call>"
  pair: "<parameter={key}>\n{value}\n</parameter>\n"
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: |-
      <tool_call>
      <function=weather>
      <parameter=city>
      Oslo
      </parameter>
      <parameter=days>
      2
      </parameter>
      </function>
      </tool_call>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <parameter=weather><parameter=city>Oslo</parameter><parameter=days>2</parameter></function></tool_call>
    calls: *call
  - text: '<tool_call>{"name": "weather"}<parameter=city>Oslo</parameter></function></tool_call>'
    calls: [{name: weather, arguments: {city: Oslo}}]
  - text: '<function=weather><parameter name="city">Oslo</parameter></function>'
    calls: [{name: weather, arguments: {city: Oslo}}]
  - text: '<tool_call><name>weather</name><arguments>{"city": "Oslo"}</arguments></tool_call>'
    calls: [{name: weather, arguments: {city: Oslo}}]
