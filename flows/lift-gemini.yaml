toolmend_recording: 2
exchanges:

- recorded: true
  url: https://llm.example/v1beta/models/m:streamGenerateContent?alt=sse
  name: r3f95fff5
  request:
    contents:
    - role: user
      parts:
      - text: What is here?
    tools:
    - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  # The model:
  #   text: ```tool_code
  #   text: print(default_api.search(query="trains", tags=["night"]))
  #   text: ```
  reply:
    status: 200
    content_type: text/event-stream
    streamed: true
    events:
    - text: |-
        ```tool_code
        print(default_api.search(query="trains", tags=["night"]))
        `
      each: 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": $text}]}, "index": 0}], "usageMetadata": {"candidatesTokenCount": 1}}'
      lengths: [9, 9, 9, 9, 9, 9, 9, 9]
    - 'data: {"candidates": [{"content": {"role": "model", "parts": [{"text": "``"}]}, "index": 0, "finishReason": "STOP"}], "usageMetadata": {"candidatesTokenCount": 17}}'
  # The client gets:
  #   call: search {"query":"trains","tags":["night"]}
  mended:
    reply:
      events:
      - 'data: {"candidates":[{"content":{"role":"model","parts":[{"functionCall":{"name":"search","args":{"query":"trains","tags":["night"]}}}]},"index":0,"finishReason":"STOP"}],"usageMetadata":{"candidatesTokenCount":17}}'
  report:
    provider: generic
    protocol: gemini
    repairs:
    - {rule: tool-code, place: 'reply, characters 0-74', summary: text became a call to search, before: "```tool_code\nprint(default_api.search(query=\"trains\", tags=[\"night\"]))\n```", after: [{arguments: '{"query":"trains","tags":["night"]}', id: tmRyQbZXg, name: search}]}
    reply_tool_call_count: 1
    model: m
    valid_calls_after: 1
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: 17
      status: 200
  end: true

- recorded: true
  url: https://llm.example/v1beta/models/m:generateContent
  name: r3f95fff5
  based_on: r3f95fff5
  request: $same
  # The model:
  #   text: ```tool_code
  #   text: print(default_api.search(query="trains", tags=["night"]))
  #   text: ```
  reply:
    status: 200
    content_type: application/json
    body:
      candidates:
      - content:
          role: model
          parts:
          - text: |-
              ```tool_code
              print(default_api.search(query="trains", tags=["night"]))
              ```
        index: 0
        finishReason: STOP
      usageMetadata:
        candidatesTokenCount: 17
    body_spelling: spaced
  # The client gets:
  #   call: search {"query":"trains","tags":["night"]}
  mended:
    reply:
      body:
        candidates:
        - content:
            role: model
            parts:
            - functionCall:
                name: search
                args:
                  query: trains
                  tags:
                  - night
          index: 0
          finishReason: STOP
        usageMetadata:
          candidatesTokenCount: 17
  report: $same
  end: true
