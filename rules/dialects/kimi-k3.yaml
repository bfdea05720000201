# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Kimi K3
where:  # Hosts drop single tokens, so each marker needs only one of its two.
  open: [<|open|>, ""]
  sep: [<|sep|>, ""]
  index: [' index="{number}"', ""]
  opening: [thinkresponseresponse, responseresponse, ""]
  typed: [' type="{type}"', ""]
open: ["<|open|>tools{sep}", tools<|sep|>]
close: ["<|close|>tools{sep}", tools<|sep|>, <|close|>message<|sep|>, message<|sep|>]
bodies:
  - grammar: tag-pairs
    header: '{open}call tool="{name}"{index}{sep}'
    pair: '{open}argument key="{key}"{typed}{sep}'
    pair_end: ["<|close|>argument{sep}", argument<|sep|>]
    end: ["<|close|>call{sep}", call<|sep|>]
    text_types: [string]
    alone: anywhere
  - grammar: tag-pairs  # With all its tokens stripped, only words are left of its markers.
    header: ['{opening}toolscall tool="{tool}"{index}', 'call tool="{tool}" index="{number}"']
    pair: 'argument key="{key}"{typed}'
    pair_end: argument
    end: [calltoolsmessage, calltools, call]
    text_types: [string]
    alone: whole-reply
reasoning:
  - {open: <|open|>think<|sep|>, close: <|close|>think<|sep|>, opener_optional: true}
examples:
  - text: <|open|>tools<|sep|><|open|>call tool="weather" index="1"<|sep|><|open|>argument key="city" type="string"<|sep|>Oslo<|close|>argument<|sep|><|open|>argument key="days" type="number"<|sep|>2<|close|>argument<|sep|><|close|>call<|sep|><|close|>tools<|sep|>
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: <|open|>toolscall tool="weather" index="1"<|sep|><|open|>argument key="city" type="string"<|sep|>Oslo<|close|>argumentargument key="days" type="number"<|sep|>2<|close|>argument<|sep|><|close|>call<|sep|><|close|>toolsmessage<|sep|>
    calls: *call
  - text: responseresponsetoolscall tool="weather" index="1"argument key="city" type="string"Osloargumentargument key="days" type="number"2argumentcalltoolsmessage
    calls: *call
