toolmend_recording: 2
exchanges:

- recorded: true
  url: https://llm.example/v1/chat/completions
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
  #   text: Looking. <tool_call>{"name": "Bash", "argumen
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: 'Looking. <tool_call>{"name": "Bash", "argumen'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 9, 9]
    ending: broken
  error: 'HTTP/1 protocol error: peer closed connection without sending complete message body (incomplete chunked read)'
  # The client gets:
  #   text: Looking. <tool_call>{"name": "Bash", "argumen
  mended:
    reply:
      events:
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
      - text: 'Looking. <tool_call>{"name": "Bash", "argumen'
        each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
        lengths: [9, 9, 9, 9, 9]
      - 'data: {"error":{"message":"toolmend: the upstream stopped before its reply was complete","type":"server_error","param":null,"code":null}}'
  report:
    valid: false
    provider: generic
    protocol: openai-chat
    errors:
    - the connection broke before the reply was complete
    - 'reply: it broke off before its finish reason'
    - the upstream stopped before its reply was complete
    warnings:
    - 'reply, characters 9-45: not lifted as hermes: it is cut off'
    model: m
    problems:
    - place: ''
      kind: broken_off
      message: the connection broke before the reply was complete
      severity: error
    - place: reply
      kind: broken_off
      message: it broke off before its finish reason
      severity: error
    - place: reply, characters 9-45
      kind: not_lifted
      message: 'not lifted as hermes: it is cut off'
      severity: warning
    - place: ''
      kind: broken_off
      message: the upstream stopped before its reply was complete
      severity: error
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: null
      status: 200
  end: true
