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
  #   text: {success: true, path: "a.txt"}I saved that.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: '{success: true, path: "a.txt"}I saved that.'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 9, 7]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  # The client gets:
  #   text: I saved that.
  mended:
    reply:
      events:
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
      - 'data: {"id":"chat-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"content":"I save"},"finish_reason":null}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": "d that."}, "finish_reason": null}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
      - 'data: [DONE]'
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: fake_results, place: 'reply, characters 0-30', summary: an invented result was removed, before: '{success: true, path: "a.txt"}', after: ''}
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: ra8abd516
  based_on: ra8abd516
  request: $same
  # The model:
  #   text: <tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>
  #   text: <tool_response>{"content": "made up"}</tool_response>
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: |-
        <tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>
        <tool_response>{"content": "made up"}</tool_response>
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 4]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  # The client gets:
  #   call: read_file {"path":"a.txt"}
  mended:
    reply:
      events:
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
      - 'data: {"id":"chat-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"tm9wpYZo3","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"a.txt\"}"}}]},"finish_reason":null}]}'
      - 'data: {"id":"chat-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
      - 'data: [DONE]'
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: hermes, place: 'reply, characters 0-76', summary: text became a call to read_file, before: '<tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>', after: [{arguments: '{"path":"a.txt"}', id: tm9wpYZo3, name: read_file}]}
    - {rule: fake_results, place: 'reply, characters 76-130', summary: an invented result was removed, before: "\n<tool_response>{\"content\": \"made up\"}</tool_response>", after: ''}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true
