toolmend_recording: 2
exchanges:

- recorded: true
  url: https://llm.example/v1/messages
  name: r0463a2b3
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
    name: r93933f9e
    based_on: r0463a2b3
    request:
      model: m
      messages:
      - $same items 1-2 of 3
      - role: user
        content:
        - type: tool_result
          tool_use_id: call_1
          content: a.txt
      tools: $same
      stream: true
      max_tokens: 1024
  report:
    provider: generic
    protocol: anthropic
    repairs:
    - {rule: pair_results, place: 'messages[2]', summary: paired with the call to Bash, before: wrong, after: call_1}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/responses
  name: ree1a3cb5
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
    name: r7deccbb8
    based_on: ree1a3cb5
    request:
      model: m
      input:
      - $same items 1-2 of 3
      - type: function_call_output
        call_id: call_1
        output: No result was recorded for this call.
      - role: user
        content: Stop.
      tools: $same
      stream: true
  report:
    provider: generic
    protocol: openai-responses
    repairs:
    - {rule: answer_calls, place: 'input[1]', summary: the call to Bash got a result saying that none was recorded, before: call_1, after: null}
    tool_call_count: 1
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: r083fa982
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
    name: r61a11f7c
    based_on: r083fa982
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: user
        content: |-
          [Result of the tool call call_1]
          a.txt
      tools: $same
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: keep_orphans, place: 'messages[1]', summary: a result that answers no call was kept as text, before: call_1, after: null}
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://api.mistral.ai/v1/chat/completions
  name: rb1c9b7a5
  based_on: r083fa982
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
    tools: $same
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
    name: r09e920d6
    based_on: rb1c9b7a5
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
      tools: $same
      stream: true
  report:
    provider: mistral
    protocol: openai-chat
    repairs:
    - {rule: id_pattern, place: 'messages[1]', summary: the call to Bash got the id tmS8YrOhn, before: call_1, after: tmS8YrOhn}
    - {rule: reply_after_results, place: 'messages[3]', summary: a short model turn was put between results and text, before: null, after: null}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse
  name: r7d4e1950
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
    name: r99070941
    based_on: r7d4e1950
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
      tools: $same
  report:
    provider: gemini
    protocol: gemini
    repairs:
    - {rule: sign_calls, place: 'contents[1]', summary: the call to Bash got a stand-in thought signature, before: null, after: null}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: gemini-3-pro
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: r19372093
  based_on: rb1c9b7a5
  request:
    model: m
    messages:
    - $same items 1-2 of 4
    - role: user
      content: Well?
    - role: tool
      tool_call_id: call_1
      content: a.txt
    tools: $same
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
    name: rb1c9b7a5
    based_on: rb1c9b7a5
    request: $same
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: order_results, place: 'messages[1]', summary: results were put straight after their calls, before: null, after: null}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/messages
  name: r9227360d
  based_on: r93933f9e
  request:
    model: m
    messages:
    - $same items 1-2 of 3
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
    tools: $same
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
    name: rfaf25056
    based_on: r9227360d
    request:
      model: m
      messages:
      - $same items 1-3 of 5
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
      tools: $same
      stream: true
      max_tokens: 1024
  report:
    provider: generic
    protocol: anthropic
    repairs:
    - {rule: unique_ids, place: 'messages[3]', summary: the call to Bash got the id tmiuJDj1v, before: call_1, after: tmiuJDj1v}
    tool_call_count: 2
    responded_tool_call_count: 2
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: rb3cebb1a
  based_on: r083fa982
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
    tools: $same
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
    name: r7d9ee970
    based_on: r083fa982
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
      tools: $same
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: mend_arguments, place: 'messages[1]', summary: the arguments of Bash were rewritten as a JSON object, before: '{"command": "ls",}', after: '{"command":"ls"}'}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: rbcfd9bff
  based_on: r09e920d6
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
    tools: $same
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
    name: r842ca14e
    based_on: r09e920d6
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      - role: assistant
        content: null
      - role: user
        content: Well?
      tools: $same
      stream: true
  report:
    provider: generic
    protocol: openai-chat
    repairs:
    - {rule: drop_empty_calls, place: messages, summary: 1 empty tool_calls lists removed, before: [], after: null}
    model: m
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://api.moonshot.ai/v1/chat/completions
  name: r9578abbe
  based_on: rb1c9b7a5
  request:
    model: kimi-k2
    messages:
    - $same items 1-3 of 4
    tools: $same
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
    name: r972419bb
    based_on: r9578abbe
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
      tools: $same
      stream: true
  report:
    provider: moonshot
    protocol: openai-chat
    repairs:
    - {rule: fill_reasoning, place: messages, summary: reasoning_content added to 1 messages, before: null, after: null}
    - {rule: id_form, place: 'messages[1]', summary: 'the call to Bash got the id functions.Bash:0', before: call_1, after: 'functions.Bash:0'}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: kimi-k2
    attempts:
    - cause: ''
      input_tokens: 1
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-3-pro:streamGenerateContent?alt=sse
  name: r75face95
  based_on: r7d4e1950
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
    tools: $same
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
    name: rf4b7bae0
    based_on: r99070941
    request:
      contents:
      - role: user
        parts:
        - text: '[The start of this conversation is not shown.]'
      - $same items 2-3 of 3
      - role: model
        parts:
        - text: '[Results received.]'
      - role: user
        parts:
        - text: Well?
      tools: $same
  report:
    provider: gemini
    protocol: gemini
    repairs:
    - {rule: sign_calls, place: 'contents[0]', summary: the call to Bash got a stand-in thought signature, before: null, after: null}
    - {rule: open_with_user, place: 'contents[0]', summary: a user message was put before the first call, before: call_1, after: null}
    - {rule: split_results_from_text, place: 'contents[1]', summary: a short model turn was put between results and text, before: null, after: null}
    tool_call_count: 1
    responded_tool_call_count: 1
    model: gemini-3-pro
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true
