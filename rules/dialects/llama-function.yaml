# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Llama 3.1 with custom tools, Functionary 3.1
bodies:
  - grammar: named-json
    header: ["<function={name}>", "<function={name}=", "<function={name}"]
    end: </function>
write:
  call: <function={name}>{json}</function>
  result: "<tool_response>\n{result}\n</tool_response>"
examples:
  - text: '<function=weather>{"city": "Oslo", "days": 2}</function>'
    calls: &call [{name: weather, arguments: {city: Oslo, days: 2}}]
  - text: '<function=weather={"city": "Oslo", "days": 2}</function>'
    calls: *call
