# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Claude, and models that imitate it
where:
  ns: ["{word}:", " "]  # DeepSeek V4.1 leaves a space where its token is stripped.
  quote: ['"', "'"]
  typed: [' string="{type}"', ""]
open: ["<{ns}function_calls>", "< calls>"]
close: ["</{ns}function_calls>", "</ calls>"]
bodies:
  - &tags
    grammar: tag-pairs
    header: <{ns}invoke name={quote}{name}{quote} >
    pair: <{ns}parameter name={quote}{key}{quote}{typed} >
    pair_end: </{ns}parameter>
    end: </{ns}invoke>
    text_types: ["true"]
    alone: anywhere
  - <<: *tags  # A call with no arguments may close itself.
    header: <{ns}invoke name={quote}{name}{quote}
    end: />
  - grammar: named-json
    header: <{ns}invoke name={quote}{name}{quote} >
    end: </{ns}invoke>
    alone: anywhere
  - grammar: tag-pairs  # Claude 2's form.
    header: <invoke> <tool_name>{name}</tool_name> <parameters>
    pair: <{key}>
    pair_end: </{key}>
    end: </parameters> </invoke>
    framing: paired
    nested: true
results:
  - {open: <function_results>, close: </function_results>}
write:
  section: "<function_calls>\n{calls}\n</function_calls>"
  call: "<invoke name=\"{name}\">\n{pairs}</invoke>"
  pair: "<parameter name=\"{key}\">{value}</parameter>\n"
  result: "<function_results>\n{result}\n</function_results>"
examples:
  - text: |-
      <function_calls>
      <invoke name="weather">
      <parameter name="city">Oslo</parameter>
      <parameter name="days">2</parameter>
      </invoke>
      </function_calls>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <x:invoke name="weather"><x:parameter name="city">Oslo</x:parameter><x:parameter name="days">2</x:parameter></x:invoke>
    calls: *call
  - text: '< calls>< invoke name="weather">< parameter name="city" string="true">Oslo</ parameter></ invoke></ calls>'
    calls: [{name: weather, arguments: {city: Oslo}}]
  - text: '<function_calls><invoke><tool_name>weather</tool_name><parameters><city>Oslo</city></parameters></invoke></function_calls>'
    calls: [{name: weather, arguments: {city: Oslo}}]
