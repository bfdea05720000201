toolmend_recording: 2
exchanges:

- recorded: true
  url: https://llm.example/v1/chat/completions
  name: r851466cb
  request:
    model: m
    messages:
    - role: user
      content: What is here?
    tools:
    - {type: function, function: {name: book, parameters: {type: object, properties: {to: {$ref: '#/$defs/place'}, seats: {type: integer, exclusiveMinimum: 0, multipleOf: 2}, kind: {const: train}}, required: [to, seats], $defs: {place: {type: object, properties: {city: {type: string}, zip: {type: [string, 'null']}}}}, additionalProperties: false}}}
    stream: true
  reply:
    status: 400
    content_type: application/json
    body:
      error:
        message: "Invalid schema for function 'book': 'required' is required to be supplied"
    body_spelling: spaced
  mended:
    reply:
      headers:
        x-toolmend-hint: 'the provider refused the tool book; try request: {strict: {with: [require_all]}} in generic.yaml'
  report:
    valid: false
    provider: generic
    protocol: openai-chat
    errors:
    - 'the provider refused the tool book; try request: {strict: {with: [require_all]}} in generic.yaml'
    model: m
    problems:
    - place: ''
      kind: refused
      message: 'the provider refused the tool book; try request: {strict: {with: [require_all]}} in generic.yaml'
      severity: error
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: null
      status: 400
    status: 400
  end: true
