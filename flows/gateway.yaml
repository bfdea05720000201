toolmend_recording: 2
exchanges:

- recorded: true
  url: http://127.0.0.1/v1/chat/completions
  gateway_path: /v1/messages
  name: rbf8b1d63
  request:
    model: vllm/m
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
  #   reasoning: I should list.
  #   text: <tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"role": "assistant"}, "finish_reason": null}]}'
    - text: I should list.
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"reasoning_content": $text}, "finish_reason": null}]}'
      lengths: [9, 5]
    - text: '<tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>'
      each: 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {"content": $text}, "finish_reason": null}]}'
      lengths: [9, 9, 9, 9, 9, 9, 9, 8]
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [{"index": 0, "delta": {}, "finish_reason": "stop"}]}'
    - 'data: {"id": "chat-1", "object": "chat.completion.chunk", "created": 1, "model": "m", "choices": [], "usage": {"prompt_tokens": 1, "completion_tokens": 17, "total_tokens": 18}}'
    - 'data: [DONE]'
  # The client gets:
  #   reasoning: I should list.
  #   call: Bash {"command":"ls"}
  mended:
    name: ref1bb568
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      max_tokens: 1024
      stream: true
      stream_options:
        include_usage: true
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}}
      - {type: function, function: {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}}
      - {type: function, function: {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}}
      - {type: function, function: {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}}
      - {type: function, function: {name: get_time, parameters: {type: object, properties: {}, required: []}}}
    reply:
      events:
      - |-
        event: message_start
        data: {"type":"message_start","message":{"id":"msg_tmHMLWsI9","type":"message","role":"assistant","model":"vllm/m","content":[],"stop_sequence":null,"stop_reason":null,"usage":{"input_tokens":0,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":0}}}
      - |-
        event: content_block_start
        data: {"type":"content_block_start","index":0,"content_block":{"type":"thinking","thinking":"","signature":""}}
      - text: I should list.
        each: |-
          event: content_block_delta
          data: {"type":"content_block_delta","index":0,"delta":{"type":"thinking_delta","thinking":$text}}
        lengths: [9, 5]
      - |-
        event: content_block_delta
        data: {"type":"content_block_delta","index":0,"delta":{"type":"signature_delta","signature":"toolmend:tmxUVkXOs:reasoning_content:"}}
      - |-
        event: content_block_stop
        data: {"type":"content_block_stop","index":0}
      - |-
        event: content_block_start
        data: {"type":"content_block_start","index":1,"content_block":{"type":"tool_use","id":"tmwk8hXhM","name":"Bash","input":{}}}
      - |-
        event: content_block_delta
        data: {"type":"content_block_delta","index":1,"delta":{"type":"input_json_delta","partial_json":"{\"command\":\"ls\"}"}}
      - |-
        event: content_block_stop
        data: {"type":"content_block_stop","index":1}
      - |-
        event: message_delta
        data: {"type":"message_delta","delta":{"stop_sequence":null,"stop_reason":"tool_use"},"usage":{"input_tokens":1,"cache_creation_input_tokens":0,"cache_read_input_tokens":0,"output_tokens":17}}
      - |-
        event: message_stop
        data: {"type":"message_stop"}
  report:
    provider: vllm
    protocol: openai-chat
    repairs:
    - {rule: hermes, place: 'reply, characters 0-71', summary: text became a call to Bash, before: '<tool_call>{"name": "Bash", "arguments": {"command": "ls"}}</tool_call>', after: [{arguments: '{"command":"ls"}', id: tmwk8hXhM, name: Bash}]}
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
  url: http://127.0.0.1/v1/chat/completions
  gateway_path: /v1/responses
  name: r0b28a9bc
  request:
    model: vllm/m
    input:
    - role: user
      content: What is here?
    tools:
    - {type: function, name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
    - {type: function, name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
    - {type: function, name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
    - {type: function, name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
    - {type: function, name: get_time, parameters: {type: object, properties: {}, required: []}}
    stream: false
  # The model:
  #   text: <tool_call>
  #   text: <function=read_file>
  #   text: <parameter=path>
  #   text: 00501.txt
  #   text: </parameter>
  #   text: <parameter=limit>
  #   text: 40
  #   text: </parameter>
  #   text: </function>
  #   text: </tool_call>
  reply:
    status: 200
    content_type: application/json
    body:
      id: chat-1
      object: chat.completion
      created: 1
      model: m
      choices:
      - index: 0
        message:
          role: assistant
          content: |-
            <tool_call>
            <function=read_file>
            <parameter=path>
            00501.txt
            </parameter>
            <parameter=limit>
            40
            </parameter>
            </function>
            </tool_call>
        finish_reason: stop
      usage:
        prompt_tokens: 1
        completion_tokens: 17
        total_tokens: 18
    body_spelling: spaced
  # The client gets:
  #   call: read_file {"path":"00501.txt","limit":40}
  mended:
    name: r0903859d
    based_on: ref1bb568
    request:
      model: m
      messages:
      - role: user
        content: What is here?
      tools: $same
    reply:
      body:
        id: resp_tmPoMKpfN
        object: response
        created_at: 1
        model: vllm/m
        status: completed
        output:
        - id: fc_tmQHy2lno
          type: function_call
          arguments: '{"path":"00501.txt","limit":40}'
          status: completed
          call_id: tmQHy2lno
          name: read_file
        instructions: null
        max_output_tokens: null
        metadata: null
        reasoning: null
        temperature: null
        text: null
        top_p: null
        parallel_tool_calls: true
        tool_choice: auto
        tools:
        - {type: function, name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}
        - {type: function, name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}
        - {type: function, name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}
        - {type: function, name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}
        - {type: function, name: get_time, parameters: {type: object, properties: {}, required: []}}
        store: false
        error: null
        incomplete_details: null
        usage:
          input_tokens: 1
          input_tokens_details:
            cached_tokens: 0
            cache_write_tokens: 0
          output_tokens: 17
          output_tokens_details:
            reasoning_tokens: 0
          total_tokens: 18
  report:
    provider: vllm
    protocol: openai-chat
    repairs:
    - {rule: qwen-xml, place: 'reply, characters 0-131', summary: text became a call to read_file, before: "<tool_call>\n<function=read_file>\n<parameter=path>\n00501.txt\n</parameter>\n<parameter=limit>\n40\n</parameter>\n</function>\n</tool_call>", after: [{arguments: '{"path":"00501.txt","limit":40}', id: tmQHy2lno, name: read_file}]}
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
  url: http://127.0.0.1/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  gateway_path: /v1/chat/completions
  name: rfe8c2d7e
  request:
    model: gemini/gemini-2.5-flash
    messages:
    - role: user
      content: What is here?
    tools:
    - {type: function, function: {name: book, parameters: {type: object, properties: {to: {$ref: '#/$defs/place'}, seats: {type: integer, exclusiveMinimum: 0, multipleOf: 2}, kind: {const: train}}, required: [to, seats], $defs: {place: {type: object, properties: {city: {type: string}, zip: {type: [string, 'null']}}}}, additionalProperties: false}}}
    stream: true
  # The model:
  #   call: book {"to":{"city":"Oslo"},"seats":2}
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"functionCall": {"name": "book", "args": {"to": {"city": "Oslo"}, "seats": 2}}}]}, "index": 0, "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 17}}'
  # The client gets:
  #   call: book {"to":{"city":"Oslo"},"seats":2}
  mended:
    name: r2234812a
    request:
      contents:
      - role: user
        parts:
        - text: What is here?
      tools:
      - {functionDeclarations: [{name: book, parametersJsonSchema: {type: object, properties: {to: {$ref: '#/$defs/place'}, seats: {type: integer, exclusiveMinimum: 0, multipleOf: 2}, kind: {const: train}}, required: [to, seats], $defs: {place: {type: object, properties: {city: {type: string}, zip: {type: [string, 'null']}}}}, additionalProperties: false}}]}
    reply:
      events:
      - 'data: {"id":"chatcmpl-tmUNSIGZf","object":"chat.completion.chunk","created":0,"model":"gemini/gemini-2.5-flash","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}'
      - 'data: {"id":"chatcmpl-tmUNSIGZf","object":"chat.completion.chunk","created":0,"model":"gemini/gemini-2.5-flash","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"tmXgcCd00","type":"function","function":{"name":"book","arguments":"{\"to\":{\"city\":\"Oslo\"},\"seats\":2}"}}]},"finish_reason":null}]}'
      - 'data: {"id":"chatcmpl-tmUNSIGZf","object":"chat.completion.chunk","created":0,"model":"gemini/gemini-2.5-flash","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}'
      - 'data: [DONE]'
  report:
    provider: gemini
    protocol: gemini
    reply_tool_call_count: 1
    model: gemini-2.5-flash
    valid_calls_before: 1
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true
