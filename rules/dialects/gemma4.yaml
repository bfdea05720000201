# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Gemma 4
open: [<|tool_call>, <|tool_call|>]
close: <tool_call|>
bodies:
  - grammar: named-json
    header: ["call:{name}", "_call:{name}", ":{name}"]
    quotes: [<|"|>, <escape>, <ctrl46>]
    bare_strings: true
  - grammar: named-json
    header: "{tool}"
    quotes: [<|"|>]
  - grammar: named-json
    header: call:{name}(
    end: )
    quotes: [<|"|>]
  - grammar: python-call
    quotes: [<|"|>]
  - grammar: named-json  # With its tokens stripped.
    header: call:{tool}
    quotes: [<|"|>, <escape>, <ctrl46>]
    bare_strings: true
    alone: anywhere
name_prefixes: ["call:"]
reasoning:
  - {open: <|channel>thought, close: <channel|>, opener_optional: true}
results:
  - {open: <|tool_response>, close: <tool_response|>}
turn_tokens: [<|turn>, <turn|>]
tokens: ["<|{word}>", "<{word}|>"]
examples:
  - text: <|tool_call>call:weather{city:<|"|>Oslo<|"|>,days:2}<tool_call|>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: call:weather{city:Oslo,days:2}
    calls: *call
  - text: call:weather{city:Oslo,stops:[Bo, Jr]}  # One item, or two?
    tools: {weather: {properties: {city: {type: string}, stops: {type: array}}}}
    calls: []
  - text: '<|tool_call|>call:weather({"city": "Oslo", "days": 2})<tool_call|>'
    calls: *call
  - text: <|tool_call>call:weather(city=<|"|>Oslo<|"|>, days=2)<tool_call|>
    calls: *call
  - text: '<|tool_call>:weather{city:<|"|>Oslo<|"|>}<tool_call|>'
    calls: [{name: weather, arguments: {city: Oslo}}]
