toolmend_recording: 1
exchanges:

- recorded: true
  url: http://127.0.0.1/metrics
  method: GET
  answered_by_toolmend: true
  reply:
    status: 200
    content_type: text/plain; version=0.0.4; charset=utf-8
    body: |
      # HELP toolmend_exchanges_total Exchanges that were read.
      # TYPE toolmend_exchanges_total counter
      # HELP toolmend_observed_exchanges_total Exchanges in observe mode, whose repairs were counted but not made.
      # TYPE toolmend_observed_exchanges_total counter
      # HELP toolmend_mended_exchanges_total Exchanges with at least one repair.
      # TYPE toolmend_mended_exchanges_total counter
      # HELP toolmend_failed_exchanges_total Exchanges with at least one error.
      # TYPE toolmend_failed_exchanges_total counter
      # HELP toolmend_calls_total Tool calls that replies gave the client.
      # TYPE toolmend_calls_total counter
      # HELP toolmend_calls_valid_before_total Calls that came structured and valid, and needed no repair.
      # TYPE toolmend_calls_valid_before_total counter
      # HELP toolmend_calls_valid_after_total Calls that went out naming a declared tool and fitting its schema.
      # TYPE toolmend_calls_valid_after_total counter
      # HELP toolmend_repairs_total Repairs, by rule.
      # TYPE toolmend_repairs_total counter
      # HELP toolmend_failures_total Errors and warnings, by kind.
      # TYPE toolmend_failures_total counter
      # HELP toolmend_responses_total Responses to clients, by status.
      # TYPE toolmend_responses_total counter
      # HELP toolmend_upstream_requests_total Requests to upstreams.
      # TYPE toolmend_upstream_requests_total counter
      # HELP toolmend_tokens_total Tokens that upstreams reported, over all attempts.
      # TYPE toolmend_tokens_total counter
      # HELP toolmend_added_delay_seconds Time that toolmend's code spent on an exchange.
      # TYPE toolmend_added_delay_seconds histogram
  end: true

- recorded: true
  url: http://127.0.0.1/v1/chat/completions
  gateway_path: /v1/chat/completions
  request:
    model: vllm/m
    messages:
    - role: user
      content: $same
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
    stream: true
  # The model:
  #   text: <tool_call>{"name": "read_file", "arguments": {"path": "Tromsø.txt"}}</tool_call>
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}'
    - text: '<tool_call>{"name": "read_file", "arguments": {"path": "Tromsø.txt"}}</tool_call>'
      each: 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"content":$text},"finish_reason":null}]}'
      lengths: [9, 9, 9, 9, 9, 9, 9, 9, 9]
    - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"stop"}]}'
    - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":5,"completion_tokens":17,"total_tokens":22}}'
    - 'data: [DONE]'
  # The client gets:
  #   call: read_file {"path":"Tromsø.txt"}
  mended:
    request:
      model: m
      messages:
      - role: user
        content: $same
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
      stream: true
    reply:
      events:
      - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[{"index":0,"delta":{"role":"assistant","content":""},"finish_reason":null}]}'
      - 'data: {"id":"chatcmpl-1","object":"chat.completion.chunk","created":1,"model":"m","choices":[{"index":0,"delta":{"tool_calls":[{"index":0,"id":"tmEjZlqcE","type":"function","function":{"name":"read_file","arguments":"{\"path\":\"Tromsø.txt\"}"}}]},"finish_reason":null}]}'
      - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[{"index":0,"delta":{},"finish_reason":"tool_calls"}]}'
      - 'data: {"id":"chatcmpl-1","created":1,"model":"m","object":"chat.completion.chunk","choices":[],"usage":{"prompt_tokens":5,"completion_tokens":17,"total_tokens":22}}'
      - 'data: [DONE]'
  report:
    provider: vllm
    protocol: openai-chat
    repairs:
    - {rule: hermes, place: 'reply, characters 0-81', summary: text became a call to read_file, before: '<tool_call>{"name": "read_file", "arguments": {"path": "Tromsø.txt"}}</tool_call>', after: [{arguments: '{"path":"Tromsø.txt"}', id: tmEjZlqcE, name: read_file}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 5
      output_tokens: 17
      status: 200
    status: 200
  end: true

- recorded: true
  url: http://127.0.0.1/v1/chat/completions
  gateway_path: /v1/chat/completions
  request:
    model: vllm/m
    messages:
    - role: user
      content: $same
    - role: assistant
      tool_calls:
      - id: call_1
        type: function
        function:
          name: read_file
          arguments: '{"path":"Tromsø.txt"}'
    - role: tool
      tool_call_id: call_1
      content: "See\n\tb.txt\n"
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
    tool_choice: required
  # The model:
  #   text: I will read it.
  reply:
    status: 200
    content_type: application/json
    body:
      id: chatcmpl-1
      created: 1
      model: m
      object: chat.completion
      choices:
      - index: 0
        message:
          role: assistant
          content: I will read it.
        finish_reason: stop
      usage:
        prompt_tokens: 5
        completion_tokens: 17
        total_tokens: 22
  # The model, at attempt 2:
  #   text: <tool_call>{"name": "read_file", "arguments": {"path": "b.txt"}}</tool_call>
  later_attempts:
  - cause: a reply without the required call
    request:
      model: m
      messages:
      - role: user
        content: $same
      - role: assistant
        tool_calls:
        - id: call_1
          type: function
          function:
            name: read_file
            arguments: '{"path":"Tromsø.txt"}'
      - role: tool
        tool_call_id: call_1
        content: "See\n\tb.txt\n"
      - role: assistant
        content: I will read it.
      - role: user
        content: 'A tool call is required here. Call one of these tools now: read_file.'
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
      tool_choice: required
      response_format:
        type: json_schema
        json_schema:
          name: tool_call
          schema:
            type: object
            properties:
              name:
                type: string
                enum:
                - read_file
              arguments:
                type: object
                properties:
                  path:
                    type: string
                    description: A path, or a URL such as https://example.com/a
                required:
                - path
            required:
            - name
            - arguments
            additionalProperties: false
    reply:
      status: 200
      content_type: application/json
      body:
        id: chatcmpl-1
        created: 1
        model: m
        object: chat.completion
        choices:
        - index: 0
          message:
            role: assistant
            content: '<tool_call>{"name": "read_file", "arguments": {"path": "b.txt"}}</tool_call>'
          finish_reason: stop
        usage:
          prompt_tokens: 5
          completion_tokens: 17
          total_tokens: 22
  # The client gets:
  #   text: I will read it.
  #   call: read_file {"path":"b.txt"}
  mended:
    request:
      model: m
      messages:
      - role: user
        content: $same
      - role: assistant
        tool_calls:
        - id: call_1
          type: function
          function:
            name: read_file
            arguments: '{"path":"Tromsø.txt"}'
      - role: tool
        tool_call_id: call_1
        content: "See\n\tb.txt\n"
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
      tool_choice: required
    reply:
      body:
        id: chatcmpl-1
        created: 1
        model: m
        object: chat.completion
        choices:
        - index: 0
          message:
            role: assistant
            content: I will read it.
            tool_calls:
            - id: tmeszVdby
              type: function
              function:
                name: read_file
                arguments: '{"path":"b.txt"}'
          finish_reason: tool_calls
        usage:
          prompt_tokens: 5
          completion_tokens: 34
          total_tokens: 39
  report:
    provider: vllm
    protocol: openai-chat
    repairs:
    - {rule: ask_again, place: reply, summary: 'the model was asked again after a reply without the required call, and called read_file', before: null, after: [{arguments: '{"path":"b.txt"}', name: read_file}]}
    tool_call_count: 1
    responded_tool_call_count: 1
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: 5
      output_tokens: 17
      status: 200
    - cause: a reply without the required call
      input_tokens: 5
      output_tokens: 17
      status: 200
    status: 200
  end: true

- recorded: true
  url: http://127.0.0.1/v1/chat/completions
  gateway_path: /v1/chat/completions
  request:
    model: vllm/m
    messages:
    - role: user
      content: $same
    - role: assistant
      tool_calls:
      - id: call_1
        type: function
        function:
          name: read_file
          arguments: '{"path":"Tromsø.txt"}'
    - role: tool
      tool_call_id: call_1
      content: "See\n\tb.txt\n"
    - role: assistant
      content: I will read it.
      tool_calls:
      - id: tmeszVdby
        type: function
        function:
          name: read_file
          arguments: '{"path":"b.txt"}'
    - role: tool
      tool_call_id: tmeszVdby
      content: |
        -5 °C
        snow
    tools:
    - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
  # The model:
  #   text: It is cold.
  reply:
    status: 200
    content_type: application/json
    body:
      id: chatcmpl-1
      created: 1
      model: m
      object: chat.completion
      choices:
      - index: 0
        message:
          role: assistant
          content: It is cold.
        finish_reason: stop
      usage:
        prompt_tokens: 5
        completion_tokens: 17
        total_tokens: 22
  mended:
    request:
      model: m
      messages:
      - role: user
        content: $same
      - role: assistant
        tool_calls:
        - id: call_1
          type: function
          function:
            name: read_file
            arguments: '{"path":"Tromsø.txt"}'
      - role: tool
        tool_call_id: call_1
        content: "See\n\tb.txt\n"
      - role: assistant
        content: I will read it.
        tool_calls:
        - id: tmeszVdby
          type: function
          function:
            name: read_file
            arguments: '{"path":"b.txt"}'
      - role: tool
        tool_call_id: tmeszVdby
        content: |
          -5 °C
          snow
      tools:
      - {type: function, function: {name: read_file, parameters: {type: object, properties: {path: {type: string, description: 'A path, or a URL such as https://example.com/a'}}, required: [path]}}}
  report:
    provider: vllm
    protocol: openai-chat
    tool_call_count: 2
    responded_tool_call_count: 2
    model: m
    attempts:
    - cause: ''
      input_tokens: 5
      output_tokens: 17
      status: 200
    status: 200
  end: true
