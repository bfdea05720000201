toolmend_recording: 1
exchanges:

- recorded: true
  url: https://llm.example/v1/messages
  request:
    model: m
    messages:
    - role: user
      content:
      - type: text
        text: What is here?
    - role: assistant
      content:
      - type: tool_use
        id: call_1
        name: Bash
        input:
          command: ls
    - role: user
      content:
      - type: tool_result
        tool_use_id: wrong
        content: a.txt
    tools:
    - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
    stream: true
    max_tokens: 1024
  # The model:
  #   text: There is a.txt.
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
      data: {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    - text: There is a.txt.
      each: |-
        event: content_block_delta
        data: {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": $text}}
      lengths: [9, 6]
    - |-
      event: ping
      data: {"type": "ping"}
    - |-
      event: content_block_stop
      data: {"type": "content_block_stop", "index": 0}
    - |-
      event: message_delta
      data: {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 1, "output_tokens": 17}}
    - |-
      event: message_stop
      data: {"type": "message_stop"}
  mended:
    request:
      model: m
      messages:
      - role: user
        content:
        - type: text
          text: What is here?
      - role: assistant
        content:
        - type: tool_use
          id: call_1
          name: Bash
          input:
            command: ls
      - role: user
        content:
        - type: tool_result
          tool_use_id: call_1
          content: a.txt
      tools:
      - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
      - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
      - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
      - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
      - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
      stream: true
      max_tokens: 1024
  report:
    provider: generic
    protocol: anthropic
    repairs:
    - {after: call_1, before: wrong, summary: paired with the call to Bash, place: 'messages[2]', rule: pair_results}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/responses
  request:
    model: m
    input:
    - role: user
      content: What is here?
    - type: function_call
      call_id: call_1
      name: Bash
      arguments: '{"command": "ls"}'
    - role: user
      content: Stop.
    tools:
    - {type: function, name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {type: function, name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {type: function, name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {type: function, name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {type: function, name: get_time, parameters: {type: object, properties: {}, required: []}}
    stream: true
  # The model:
  #   text: Stopped.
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
      data: {"type": "response.output_text.delta", "sequence_number": 3, "output_index": 0, "item_id": "item_0", "content_index": 0, "delta": "Stopped.", "logprobs": []}
    - |-
      event: response.output_text.done
      data: {"type": "response.output_text.done", "sequence_number": 4, "output_index": 0, "item_id": "item_0", "content_index": 0, "text": "Stopped.", "logprobs": []}
    - |-
      event: response.content_part.done
      data: {"type": "response.content_part.done", "sequence_number": 5, "output_index": 0, "item_id": "item_0", "content_index": 0, "part": {"type": "output_text", "text": "Stopped.", "annotations": []}}
    - |-
      event: response.output_item.done
      data: {"type": "response.output_item.done", "sequence_number": 6, "output_index": 0, "item": {"id": "item_0", "status": "completed", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Stopped.", "annotations": []}]}}
    - |-
      event: response.completed
      data: {"type": "response.completed", "sequence_number": 7, "response": {"id": "resp_1", "object": "response", "created_at": 1, "model": "m", "status": "completed", "output": [{"id": "item_0", "status": "completed", "type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Stopped.", "annotations": []}]}], "usage": {"input_tokens": 1, "output_tokens": 17}}}
  mended:
    request:
      model: m
      input:
      - role: user
        content: What is here?
      - type: function_call
        call_id: call_1
        name: Bash
        arguments: '{"command": "ls"}'
      - type: function_call_output
        call_id: call_1
        output: No result was recorded for this call.
      - role: user
        content: Stop.
      tools:
      - {type: function, name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
      - {type: function, name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
      - {type: function, name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
      - {type: function, name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
      - {type: function, name: get_time, parameters: {type: object, properties: {}, required: []}}
      stream: true
  report:
    provider: generic
    protocol: openai-responses
    repairs:
    - {after: null, before: call_1, summary: the call to Bash got a result saying that none was recorded, place: 'input[1]', rule: answer_calls}
    tool_call_count: 1
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    - role: tool
      tool_call_id: call_1
      content: a.txt
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: There is a.txt.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: user
        content: |-
          [Result of the tool call call_1]
          a.txt
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {after: null, before: call_1, summary: a result that answers no call was kept as text, place: 'messages[1]', rule: keep_orphans}
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://api.mistral.ai/v1/chat/completions
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    - role: assistant
      content: null
      tool_calls:
      - id: call_1
        function:
          name: Bash
          arguments: '{"command": "ls"}'
    - role: tool
      tool_call_id: call_1
      content: a.txt
    - role: user
      content: Well?
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: There is a.txt.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
        tool_calls:
        - id: tmS8YrOhn
          function:
            name: Bash
            arguments: '{"command": "ls"}'
      - role: tool
        tool_call_id: tmS8YrOhn
        content: a.txt
      - role: assistant
        content: '[Results received.]'
      - role: user
        content: Well?
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: mistral
    protocol: openai-chat
    repairs:
    - {after: tmS8YrOhn, before: call_1, summary: the call to Bash got the id tmS8YrOhn, place: 'messages[1]', rule: id_pattern}
    - {after: null, before: null, summary: a short model turn was put between results and text, place: 'messages[3]', rule: reply_after_results}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse
  request:
    contents:
    - role: user
      parts:
      - text: What is here?
    - role: model
      parts:
      - functionCall:
          id: call_1
          name: Bash
          args:
            command: ls
    - role: user
      parts:
      - functionResponse:
          id: call_1
          name: Bash
          response:
            output: a.txt
    tools:
    - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": "There is "}]}, "index": 0}], "usageMetadata": {"candidatesTokenCount": 1}}'
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": "a.txt."}]}, "index": 0, "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 17}}'
  mended:
    request:
      contents:
      - role: user
        parts:
        - text: What is here?
      - role: model
        parts:
        - functionCall:
            id: call_1
            name: Bash
            args:
              command: ls
          thoughtSignature: c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=
      - role: user
        parts:
        - functionResponse:
            id: call_1
            name: Bash
            response:
              output: a.txt
      tools:
      - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  report:
    provider: gemini
    protocol: gemini
    repairs:
    - {after: null, before: null, summary: the call to Bash got a stand-in thought signature, place: 'contents[1]', rule: sign_calls}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: gemini-3-pro
    attempts:
    - output_tokens: 17
      input_tokens: null
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    - role: assistant
      content: null
      tool_calls:
      - id: call_1
        function:
          name: Bash
          arguments: '{"command": "ls"}'
    - role: user
      content: Well?
    - role: tool
      tool_call_id: call_1
      content: a.txt
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: There is a.txt.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
        tool_calls:
        - id: call_1
          function:
            name: Bash
            arguments: '{"command": "ls"}'
      - role: tool
        tool_call_id: call_1
        content: a.txt
      - role: user
        content: Well?
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {after: null, before: null, summary: results were put straight after their calls, place: 'messages[1]', rule: order_results}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/messages
  request:
    model: m
    messages:
    - role: user
      content:
      - type: text
        text: What is here?
    - role: assistant
      content:
      - type: tool_use
        id: call_1
        name: Bash
        input:
          command: ls
    - role: user
      content:
      - type: tool_result
        tool_use_id: call_1
        content: a.txt
      - type: text
        text: What is here?
    - role: assistant
      content:
      - type: tool_use
        id: call_1
        name: Bash
        input:
          command: ls
    - role: user
      content:
      - type: tool_result
        tool_use_id: call_1
        content: a.txt
    tools:
    - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
    stream: true
    max_tokens: 1024
  # The model:
  #   text: Still a.txt.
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
      data: {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}}
    - text: Still a.txt.
      each: |-
        event: content_block_delta
        data: {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": $text}}
      lengths: [9, 3]
    - |-
      event: ping
      data: {"type": "ping"}
    - |-
      event: content_block_stop
      data: {"type": "content_block_stop", "index": 0}
    - |-
      event: message_delta
      data: {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"input_tokens": 1, "output_tokens": 17}}
    - |-
      event: message_stop
      data: {"type": "message_stop"}
  mended:
    request:
      model: m
      messages:
      - role: user
        content:
        - type: text
          text: What is here?
      - role: assistant
        content:
        - type: tool_use
          id: call_1
          name: Bash
          input:
            command: ls
      - role: user
        content:
        - type: tool_result
          tool_use_id: call_1
          content: a.txt
        - type: text
          text: What is here?
      - role: assistant
        content:
        - type: tool_use
          id: tmiuJDj1v
          name: Bash
          input:
            command: ls
      - role: user
        content:
        - type: tool_result
          tool_use_id: tmiuJDj1v
          content: a.txt
      tools:
      - {name: read_file, input_schema: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
      - {name: write_file, input_schema: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
      - {name: Bash, input_schema: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
      - {name: search, input_schema: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
      - {name: get_time, input_schema: {type: object, properties: {}, required: []}}
      stream: true
      max_tokens: 1024
  report:
    provider: generic
    protocol: anthropic
    repairs:
    - {after: tmiuJDj1v, before: call_1, summary: the call to Bash got the id tmiuJDj1v, place: 'messages[3]', rule: unique_ids}
    tool_call_count: 2
    responded_tool_call_count: 2
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    - role: assistant
      content: null
      tool_calls:
      - id: call_1
        function:
          name: Bash
          arguments: '{"command": "ls",}'
    - role: tool
      tool_call_id: call_1
      content: a.txt
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: There is a.txt.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
        tool_calls:
        - id: call_1
          function:
            name: Bash
            arguments: '{"command":"ls"}'
      - role: tool
        tool_call_id: call_1
        content: a.txt
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {after: '{"command":"ls"}', before: '{"command": "ls",}', summary: the arguments of Bash were rewritten as a JSON object, place: 'messages[1]', rule: mend_arguments}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    - role: assistant
      content: null
      tool_calls: []
    - role: user
      content: Well?
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: Nothing.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": "Nothing."}, "finish_reason": null}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
      - role: user
        content: Well?
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {after: null, before: [], summary: 1 empty tool_calls lists removed, place: messages, rule: drop_empty_calls}
    model: m
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://api.moonshot.ai/v1/chat/completions
  request:
    model: kimi-k2
    messages:
    - role: user
      content: What is here?
    - role: assistant
      content: null
      tool_calls:
      - id: call_1
        function:
          name: Bash
          arguments: '{"command": "ls"}'
    - role: tool
      tool_call_id: call_1
      content: a.txt
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
    - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
    - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
    - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
    - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    stream: true
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: There is a.txt.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 6]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  mended:
    request:
      model: kimi-k2
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
        tool_calls:
        - id: functions.Bash:0
          function:
            name: Bash
            arguments: '{"command": "ls"}'
        reasoning_content: ' '
      - role: tool
        tool_call_id: functions.Bash:0
        content: a.txt
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
      stream: true
  report:
    provider: moonshot
    protocol: openai-chat
    repairs:
    - {after: null, before: null, summary: reasoning_content added to 1 messages, place: messages, rule: fill_reasoning}
    - {after: functions.Bash:0, before: call_1, summary: the call to Bash got the id functions.Bash:0, place: 'messages[1]', rule: id_form}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: kimi-k2
    attempts:
    - output_tokens: 17
      input_tokens: 1
      status: 200
      cause: ''
  end: true

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse
  request:
    contents:
    - role: model
      parts:
      - functionCall:
          id: call_1
          name: Bash
          args:
            command: ls
    - role: user
      parts:
      - functionResponse:
          id: call_1
          name: Bash
          response:
            output: a.txt
      - text: Well?
    tools:
    - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  # The model:
  #   text: There is a.txt.
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": "There is "}]}, "index": 0}], "usageMetadata": {"candidatesTokenCount": 1}}'
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": "a.txt."}]}, "index": 0, "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 17}}'
  mended:
    request:
      contents:
      - role: user
        parts:
        - text: '[The start of this conversation is not shown.]'
      - role: model
        parts:
        - functionCall:
            id: call_1
            name: Bash
            args:
              command: ls
          thoughtSignature: c2tpcF90aG91Z2h0X3NpZ25hdHVyZV92YWxpZGF0b3I=
      - role: user
        parts:
        - functionResponse:
            id: call_1
            name: Bash
            response:
              output: a.txt
      - role: model
        parts:
        - text: '[Results received.]'
      - role: user
        parts:
        - text: Well?
      tools:
      - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  report:
    provider: gemini
    protocol: gemini
    repairs:
    - {after: null, before: null, summary: the call to Bash got a stand-in thought signature, place: 'contents[0]', rule: sign_calls}
    - {after: null, before: call_1, summary: a user message was put before the first call, place: 'contents[0]', rule: open_with_user}
    - {after: null, before: null, summary: a short model turn was put between results and text, place: 'contents[1]', rule: split_results_from_text}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: gemini-3-pro
    attempts:
    - output_tokens: 17
      input_tokens: null
      status: 200
      cause: ''
  end: true
