toolmend_recording: 2
exchanges:

- recorded: true
  url: https://api.openai.com/v1/chat/completions
  name: ra6c7107d
  request:
    model: m
    messages:
    - role: user
      content: Read both.
    - role: assistant
      content: null
      tool_calls:
      - id: call_1
        function:
          name: files.read
          arguments: '{"path": "a.txt"}'
    - role: tool
      tool_call_id: call_1
      content: A
    tools:
    - {type: function, function: {name: files.read, parameters: {type: object, properties: {path: {type: string}}, required: [path]}}}
    stream: true
  # The model:
  #   call: files_read {"path": "b.txt"}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "id": "call_2", "type": "function", "function": {"name": "files_read", "arguments": ""}}]}, "finish_reason": null}]}'
    - text: '{"path": "b.txt"}'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"tool_calls": [{"index": 0, "function": {"arguments": $text}}]}, "finish_reason": null}]}'
      lengths: [9, 8]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  # The client gets:
  #   call: files.read {"path": "b.txt"}
  mended:
    name: rcac969eb
    request:
      model: m
      messages:
      - role: user
        content: Read both.
      - role: assistant
        content: null
        tool_calls:
        - id: call_1
          function:
            name: files_read
            arguments: '{"path": "a.txt"}'
      - role: tool
        tool_call_id: call_1
        content: A
      tools:
      - {type: function, function: {name: files_read, parameters: {type: object, properties: {path: {type: string}}, required: [path]}}}
      stream: true
    reply:
      events:
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
      - 'data: {"id":"chat-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"call_2","type":"function","function":{"name":"files.read","arguments":"{\"path\": \"b.txt\"}"}}]},"finish_reason":null}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "tool_calls"}]}'
      - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
      - 'data: [DONE]'
  report:
    provider: openai
    protocol: openai-chat
    repairs:
    - {rule: tool_names, place: the tool files.read, summary: renamed to files_read, before: files.read, after: files_read}
    - {rule: tool_names, place: messages, summary: 1 mentions of tools renamed, before: null, after: null}
    - {rule: mend_calls, place: 'reply, call 0', summary: name changed to files.read, before: {arguments: '{"path": "b.txt"}', name: files_read}, after: [{arguments: '{"path": "b.txt"}', name: files.read}]}
    tool_call_count: 1
    responded_tool_call_count: 1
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
  url: https://api.anthropic.com/v1/messages
  name: rcfa704e7
  request:
    model: m
    messages:
    - role: user
      content:
      - type: text
        text: What is here?
    tools:
    - {name: list, input_schema: {type: object, properties: {'filter[name]': {type: string}}, required: []}}
    stream: true
    max_tokens: 1024
  # The model:
  #   call: list {"filter_name": "a"}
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
      data: {"type": "content_block_start", "index": 0, "content_block": {"type": "tool_use", "id": "call_1", "name": "list", "input": {}}}
    - text: '{"filter_name": "a"}'
      each: |-
        event: content_block_delta
        data: {"type": "content_block_delta", "index": 0, "delta": {"type": "input_json_delta", "partial_json": $text}}
      lengths: [9, 9, 2]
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
  #   call: list {"filter[name]":"a"}
  mended:
    name: r5f01217d
    request:
      model: m
      messages:
      - role: user
        content:
        - type: text
          text: What is here?
      tools:
      - {name: list, input_schema: {type: object, properties: {filter_name: {type: string}}, required: []}}
      stream: true
      max_tokens: 1024
    reply:
      events:
      - |-
        event: message_start
        data: {"type": "message_start", "message": {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": {"input_tokens": 1, "output_tokens": 17}}}
      - |-
        event: content_block_start
        data: {"type":"content_block_start","index":0,"content_block":{"type":"tool_use","id":"call_1","name":"list","input":{}}}
      - |-
        event: content_block_delta
        data: {"type":"content_block_delta","index":0,"delta":{"type":"input_json_delta","partial_json":"{\"filter[name]\":\"a\"}"}}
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
    provider: anthropic
    protocol: anthropic
    repairs:
    - {rule: schemas, place: the schema of list, summary: rewritten by property_names, before: '{"type":"object","properties":{"filter[name]":{"type":"string"}},"required":[]}', after: '{"type":"object","properties":{"filter_name":{"type":"string"}},"required":[]}'}
    - {rule: mend_calls, place: 'reply, call 0', summary: arguments changed back, before: {arguments: '{"filter_name": "a"}', name: list}, after: [{arguments: '{"filter[name]":"a"}', name: list}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true
