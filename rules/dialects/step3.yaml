# yaml-language-server: $schema=../schema/dialect.json
version: 1
about: Step 3
open: [<｜tool_calls_begin｜>, <｜tool_call_begin｜> function <｜tool_sep｜>, <|tool_call_begin|> function <|tool_sep|>, "<steptml:toolcall>"]
close: [<｜tool_calls_end｜>, <｜tool_call_end｜>, <|tool_call_end|>, "</steptml:toolcall>"]
bodies: [invoke-xml]
examples:
  - text: <｜tool_calls_begin｜><｜tool_call_begin｜>function<｜tool_sep｜><steptml:invoke name="weather"><steptml:parameter name="city">Oslo</steptml:parameter><steptml:parameter name="days">2</steptml:parameter></steptml:invoke><｜tool_call_end｜><｜tool_calls_end｜>
    calls: [{name: weather, arguments: {city: Oslo, days: 2}}]
