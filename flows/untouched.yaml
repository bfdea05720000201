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
  #   text: A call looks like this:
  #   text:
  #   text: > <tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>
  #   text:
  #   text: Shall I make one?
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: |-
        A call looks like this:

        > <tool_call>{"name": "read_file", "arguments": {"path": "a.txt"}}</tool_call>

        Shall I make one?
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 9, 5]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  report:
    provider: generic
    protocol: openai-chat
    warnings:
    - 'reply, characters 26-104: not lifted as hermes: it stands in a block quote'
    model: m
    problems:
    - place: reply, characters 26-104
      kind: not_lifted
      message: 'not lifted as hermes: it stands in a block quote'
      severity: warning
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
  #   text: Let me look.
  #   call: Bash {"command": "ls"}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: Let me look.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 3]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "id": "call_1", "type": "function", "function": {"name": "Bash", "arguments": ""}}]}, "finish_reason": null}]}'
    - text: '{"command": "ls"}'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "function": {"arguments": $text}}]}, "finish_reason": null}]}'
      lengths: [9, 8]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  report:
    provider: generic
    protocol: openai-chat
    reply_tool_call_count: 1
    model: m
    valid_calls_before: 1
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true
