# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Gemini, echoing the form in which it is shown its tools
where:
  lead: ["declaration:", "call:", ""]
bodies:
  - grammar: named-json
    header: "{lead}default_api:{tool}"
    quotes: [<|"|>, <escape>, <ctrl46>]
    bare_strings: true
name_prefixes: ["default_api:"]
examples:
  - text: declaration:default_api:weather{city:Oslo,days:2}
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: 'declaration:default_api:weather{description:"A forecast.",parameters:{type:OBJECT}}'
    calls: []
