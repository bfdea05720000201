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
  #   call: read_file {"path": "a.txt", "limit": "40",}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": {"name": "read_file", "arguments": ""}}]}, "finish_reason": null}]}'
    - text: '{"path": "a.txt", "limit": "40",}'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "function": {"arguments": $text}}]}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  # The client gets:
  #   call: read_file {"path":"a.txt","limit":40}
  mended:
    reply:
      events:
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
      - 'data: {"id":"chat-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_1","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"a.txt\",\"limit\":40}"}}]},"finish_reason":null}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
      - 'data: [DONE]'
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: mend_calls, place: 'reply, call 0', summary: arguments rewritten as JSON; $.limit converted from string to integer, before: {arguments: '{"path": "a.txt", "limit": "40",}', name: read_file}, after: [{arguments: '{"path":"a.txt","limit":40}', name: read_file}]}
    reply_tool_call_count: 1
    context:
      json_parsing: []
      parameter_processing:
      - place: reply, call 0
        before: string
        after: integer
        path: $.limit
        tool: read_file
      schema_validation: []
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/messages
  name: r43bd71f2
  request:
    model: m
    messages:
    - role: user
      content:
      - type: text
        text: What is here?
    tools:
    - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
    stream: true
    max_tokens: 1024
  # The model:
  #   call: bash {"command": "ls"}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - |-
      event: message_start
      data: {"type": "message_start", "message": {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": 17}}}
    - |-
      event: content_block_start
      data: {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "call_1", "name": "bash", "input": {}}}
    - text: '{"command": "ls"}'
      each: |-
        event: content_block_delta
        data: {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": $text}}
      lengths: [9, 8]
    - |-
      event: ping
      data: {"type": "ping"}
    - |-
      event: content_block_stop
      data: {"type": "content_block_stop", "index": 0}
    - |-
      event: message_delta
      data: {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": 1, "output_tokens": 17}}
    - |-
      event: message_stop
      data: {"type": "message_stop"}
  # The client gets:
  #   call: Bash {"command": "ls"}
  mended:
    reply:
      events:
      - |-
        event: message_start
        data: {"type": "message_start", "message": {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": 17}}}
      - |-
        event: content_block_start
        data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"call_1","name":"Bash","input":{}}}
      - |-
        event: content_block_delta
        data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"command\": \"ls\"}"}}
      - |-
        event: content_block_stop
        data: {"type":"content_block_stop","index":0}
      - |-
        event: ping
        data: {"type": "ping"}
      - |-
        event: message_delta
        data: {"type": "message_delta", "delta": {"stop_reason": "tool_use"}, "usage": {"input_tokens": 1, "output_tokens": 17}}
      - |-
        event: message_stop
        data: {"type": "message_stop"}
  report:
    provider: generic
    protocol: anthropic
    repairs:
    - {rule: mend_calls, place: 'reply, call 0', summary: name changed to Bash, before: {arguments: '{"command": "ls"}', name: bash}, after: [{arguments: '{"command": "ls"}', name: Bash}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/responses
  name: r1d2cfa69
  request:
    model: m
    input:
    - role: user
      content: What is here?
    tools:
    - {type: function, name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {type: function, name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {type: function, name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {type: function, name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {type: function, name: get_time, parameters: {type: object, properties: {}, required: []}}
    stream: true
  # The model:
  #   call: read_file {"limit": 40}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - |-
      event: response.created
      data: {"type": "response.created", "sequence_number": 0, "response": {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "in_progress", "output": []}}
    - |-
      event: response.output_item.added
      data: {"type": "response.output_item.added", "sequence_number": 1, "output_index": 0, "item": {"id": "item_0", "status": "in_progress", "type": "function_call", "call_id": "call_1", "name": "read_file", "arguments": ""}}
    - |-
      event: response.function_call_arguments.delta
      data: {"type": "response.function_call_arguments.delta", "sequence_number": 2, "output_index": 0, "item_id": "item_0", "delta": "{\"limit\":"}
    - |-
      event: response.function_call_arguments.delta
      data: {"type": "response.function_call_arguments.delta", "sequence_number": 3, "output_index": 0, "item_id": "item_0", "delta": " 40}"}
    - |-
      event: response.function_call_arguments.done
      data: {"type": "response.function_call_arguments.done", "sequence_number": 4, "output_index": 0, "item_id": "item_0", "arguments": "{\"limit\": 40}"}
    - |-
      event: response.output_item.done
      data: {"type": "response.output_item.done", "sequence_number": 5, "output_index": 0, "item": {"id": "item_0", "status": "completed", "type": "function_call", "call_id": "call_1", "name": "read_file", "arguments": "{\"limit\": 40}"}}
    - |-
      event: response.completed
      data: {"type": "response.completed", "sequence_number": 6, "response": {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": [{"id": "item_0", "status": "completed", "type": "function_call", "call_id": "call_1", "name": "read_file", "arguments": "{\"limit\": 40}"}], "usage": {"input_tokens": 1, "output_tokens": 17}}}
  report:
    valid: false
    provider: generic
    protocol: openai-responses
    errors:
    - "reply, call 0: read_file at $: 'path' is a required property"
    warnings:
    - "reply: the model was not asked again after a call that breaks its schema: the provider stores the reply, and its copy would differ from the client's; set store to false"
    reply_tool_call_count: 1
    context:
      json_parsing: []
      parameter_processing: []
      schema_validation:
      - place: reply, call 0
        error: "'path' is a required property"
        path: $
        tool: read_file
    model: m
    problems:
    - place: reply, call 0
      kind: schema
      message: "read_file at $: 'path' is a required property"
      severity: error
    - place: reply
      kind: asked_again
      message: "the model was not asked again after a call that breaks its schema: the provider stores the reply, and its copy would differ from the client's; set store to false"
      severity: warning
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true
