toolmend_recording: 2
exchanges:

- recorded: true
  url: https://llm.example/api/chat
  name: ra8abd516
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: {"name": "read_file", "arguments": {"path": "a.txt"}}
  reply:
    status: 200
    content_type: application/x-ndjson
    streamed: true
    body: |
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "{\"name\": "}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "\"read_fil"}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "e\", \"argu"}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "ments\": {"}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "\"path\": \""}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": "a.txt\"}}"}, "done": false}
      {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": ""}, "done": true, "done_reason": "stop", "eval_count": 17}
  # The client gets:
  #   call: read_file {"path":"a.txt"}
  mended:
    reply:
      body: |
        {"model":"m","created_at":"now","message":{"role":"assistant","content":"","tool_calls":[{"id":"tm8KiWmwm","function":{"name":"read_file","arguments":{"path":"a.txt"}}}]},"done":false}
        {"model": "m", "created_at": "now", "message": {"role": "assistant", "content": ""}, "done": true, "done_reason": "stop", "eval_count": 17}
  report:
    provider: generic
    protocol: ollama
    repairs:
    - {rule: bare-json, place: 'reply, characters 0-53', summary: text became a call to read_file, before: '{"name": "read_file", "arguments": {"path": "a.txt"}}', after: [{arguments: '{"path":"a.txt"}', id: tm8KiWmwm, name: read_file}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/api/chat
  name: rc9192b07
  based_on: ra8abd516
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    tools: $same
    stream: false
  # The model:
  #   text: {"name": "read_file", "arguments": {"path": "a.txt"}}
  reply:
    status: 200
    content_type: application/json
    body:
      model: m
      created_at: now
      message:
        role: assistant
        content: '{"name": "read_file", "arguments": {"path": "a.txt"}}'
      done: true
      done_reason: stop
      eval_count: 17
    body_spelling: spaced
  # The client gets:
  #   call: read_file {"path":"a.txt"}
  mended:
    reply:
      body:
        model: m
        created_at: now
        message:
          role: assistant
          content: ''
          tool_calls:
          - id: tmQ6ZSk9P
            function:
              name: read_file
              arguments:
                path: a.txt
        done: true
        done_reason: stop
        eval_count: 17
  report:
    provider: generic
    protocol: ollama
    repairs:
    - {rule: bare-json, place: 'reply, characters 0-53', summary: text became a call to read_file, before: '{"name": "read_file", "arguments": {"path": "a.txt"}}', after: [{arguments: '{"path":"a.txt"}', id: tmQ6ZSk9P, name: read_file}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true
