toolmend_recording: 2
exchanges:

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
  #   text: [TOOL_CALLS]Bash[ARGS]{"command": "ls"}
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
      data: {"type": "response.output_item.added", "sequence_number": 1, "output_index": 0, "item": {"id": "item_0", "status": "in_progress", "type": "message", "role": "assistant", "content": []}}
    - |-
      event: response.content_part.added
      data: {"type": "response.content_part.added", "sequence_number": 2, "output_index": 0, "item_id": "item_0", "content_index": 0, "part": {"type": "output_text", "text": "", "annotations": []}}
    - |-
      event: response.output_text.delta
      data: {"type": "response.output_text.delta", "sequence_number": 3, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "[TOOL_CAL", "logprobs": []}
    - |-
      event: response.output_text.delta
      data: {"type": "response.output_text.delta", "sequence_number": 4, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "LS]Bash[A", "logprobs": []}
    - |-
      event: response.output_text.delta
      data: {"type": "response.output_text.delta", "sequence_number": 5, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "RGS]{\"com", "logprobs": []}
    - |-
      event: response.output_text.delta
      data: {"type": "response.output_text.delta", "sequence_number": 6, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "mand\": \"l", "logprobs": []}
    - |-
      event: response.output_text.delta
      data: {"type": "response.output_text.delta", "sequence_number": 7, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "s\"}", "logprobs": []}
    - |-
      event: response.output_text.done
      data: {"type": "response.output_text.done", "sequence_number": 8, "output_index": 0, "item_id": "item_0", "content_index": 0, "text": "[TOOL_CALLS]Bash[ARGS]{\"command\": \"ls\"}", "logprobs": []}
    - |-
      event: response.content_part.done
      data: {"type": "response.content_part.done", "sequence_number": 9, "output_index": 0, "item_id": "item_0", "content_index": 0, "part": {"type": "output_text", "text": "[TOOL_CALLS]Bash[ARGS]{\"command\": \"ls\"}", "annotations": []}}
    - |-
      event: response.output_item.done
      data: {"type": "response.output_item.done", "sequence_number": 10, "output_index": 0, "item": {"id": "item_0", "status": "completed", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "[TOOL_CALLS]Bash[ARGS]{\"command\": \"ls\"}", "annotations": []}]}}
    - |-
      event: response.completed
      data: {"type": "response.completed", "sequence_number": 11, "response": {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": [{"id": "item_0", "status": "completed", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "[TOOL_CALLS]Bash[ARGS]{\"command\": \"ls\"}", "annotations": []}]}], "usage": {"input_tokens": 1, "output_tokens": 17}}}
  # The client gets:
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      events:
      - |-
        event: response.created
        data: {"type": "response.created", "sequence_number": 0, "response": {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "in_progress", "output": []}}
      - |-
        event: response.output_item.added
        data: {"type":"response.output_item.added","output_index":0,"item":{"id":"fc_tmpvtetiz","type":"function_call","arguments":"","status":"in_progress","call_id":"tmpvtetiz","name":"Bash"},"sequence_number":1}
      - |-
        event: response.function_call_arguments.delta
        data: {"type":"response.function_call_arguments.delta","item_id":"fc_tmpvtetiz","output_index":0,"delta":"{\"command\":\"ls\"}","sequence_number":2}
      - |-
        event: response.function_call_arguments.done
        data: {"type":"response.function_call_arguments.done","item_id":"fc_tmpvtetiz","output_index":0,"name":"Bash","arguments":"{\"command\":\"ls\"}","sequence_number":3}
      - |-
        event: response.output_item.done
        data: {"type":"response.output_item.done","output_index":0,"item":{"id":"fc_tmpvtetiz","type":"function_call","arguments":"{\"command\":\"ls\"}","status":"completed","call_id":"tmpvtetiz","name":"Bash"},"sequence_number":4}
      - |-
        event: response.completed
        data: {"type":"response.completed","sequence_number":5,"response":{"id":"resp_1","object":"response","created_at":1,"model":"m","status":"completed","output":[{"id":"fc_tmpvtetiz","type":"function_call","arguments":"{\"command\":\"ls\"}","status":"completed","call_id":"tmpvtetiz","name":"Bash"}],"usage":{"input_tokens":1,"output_tokens":17}}}
  report:
    provider: generic
    protocol: openai-responses
    repairs:
    - {rule: mistral-args, place: 'reply, characters 0-39', summary: text became a call to Bash, before: '[TOOL_CALLS]Bash[ARGS]{"command": "ls"}', after: [{arguments: '{"command":"ls"}', id: tmpvtetiz, name: Bash}]}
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
  name: r59c9d397
  based_on: r1d2cfa69
  request:
    model: m
    input:
    - role: user
      content: What is here?
    tools: $same
    stream: false
  # The model:
  #   text: [TOOL_CALLS]Bash[ARGS]{"command": "ls"}
  reply:
    status: 200
    content_type: application/json
    body:
      id: resp_1
      object: response
      created_at: 1
      model: m
      status: completed
      output:
      - id: item_0
        status: completed
        type: message
        role: assistant
        content:
        - type: output_text
          text: '[TOOL_CALLS]Bash[ARGS]{"command": "ls"}'
          annotations: []
      usage:
        input_tokens: 1
        output_tokens: 17
    body_spelling: spaced
  # The client gets:
  #   call: Bash {"command":"ls"}
  mended:
    reply:
      body:
        id: resp_1
        object: response
        created_at: 1
        model: m
        status: completed
        output:
        - id: fc_tmTVEzPNx
          type: function_call
          arguments: '{"command":"ls"}'
          status: completed
          call_id: tmTVEzPNx
          name: Bash
        usage:
          input_tokens: 1
          output_tokens: 17
  report:
    provider: generic
    protocol: openai-responses
    repairs:
    - {rule: mistral-args, place: 'reply, characters 0-39', summary: text became a call to Bash, before: '[TOOL_CALLS]Bash[ARGS]{"command": "ls"}', after: [{arguments: '{"command":"ls"}', id: tmTVEzPNx, name: Bash}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true
