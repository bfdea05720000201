toolmend_recording: 2
exchanges:

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/models/gemini-2.5-flash:streamGenerateContent?alt=sse
  name: r3f95fff5
  request:
    contents:
    - role: user
      parts:
      - text: What is here?
    tools:
    - {functionDeclarations: [{name: read_file, parameters: {type: object, properties: {path: {type: string}, limit: {type: integer}}, required: [path]}}, {name: write_file, parameters: {type: object, properties: {path: {type: string}, content: {type: string}}, required: [path, content]}}, {name: Bash, parameters: {type: object, properties: {command: {type: string}, timeout: {type: integer}}, required: [command]}}, {name: search, parameters: {type: object, properties: {query: {type: string}, tags: {type: array, items: {type: string}}}, required: [query]}}, {name: get_time, parameters: {type: object, properties: {}, required: []}}]}
  reply:
    status: 403
    content_type: application/json
    body:
      error:
        code: 403
        message: Request had insufficient authentication scopes.
        status: PERMISSION_DENIED
        details:
        - '@type': type.googleapis.com/google.rpc.ErrorInfo
          reason: ACCESS_TOKEN_SCOPE_INSUFFICIENT
    body_spelling: spaced
  mended:
    reply:
      body:
        error:
          code: 403
          message: 'Request had insufficient authentication scopes. [toolmend] The token lacks the scope https://www.googleapis.com/auth/generative-language.retriever. A refresh cannot add a scope, so a fresh sign-in is needed: sign in again with the browser going through toolmend, or open the URL that `toolmend scopes URL` prints. If the provider refuses the scope for this program, use your own OAuth client or an API key. A restricted API key needs the permission. For Google, that is a Desktop client of a project with the Generative Language API enabled (https://ai.google.dev/gemini-api/docs/oauth), or a key in GEMINI_API_KEY.'
          status: PERMISSION_DENIED
          details:
          - '@type': type.googleapis.com/google.rpc.ErrorInfo
            reason: ACCESS_TOKEN_SCOPE_INSUFFICIENT
  report:
    valid: false
    provider: gemini
    protocol: gemini
    errors:
    - the token lacks the scope https://www.googleapis.com/auth/generative-language.retriever; a fresh sign-in is needed
    repairs:
    - {rule: oauth, place: error reply, summary: added the remedy for a missing scope, before: null, after: null}
    model: gemini-2.5-flash
    problems:
    - place: ''
      kind: oauth
      message: the token lacks the scope https://www.googleapis.com/auth/generative-language.retriever; a fresh sign-in is needed
      severity: error
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: null
      status: 403
    status: 403
  end: true

- recorded: true
  url: https://generativelanguage.googleapis.com/v1beta/openai/chat/completions
  name: r952a4b1c
  request:
    model: gemini-2.5-flash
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
  reply:
    status: 403
    content_type: application/json
    body:
      error:
        code: 403
        message: Request had insufficient authentication scopes.
        status: PERMISSION_DENIED
        details:
        - '@type': type.googleapis.com/google.rpc.ErrorInfo
          reason: ACCESS_TOKEN_SCOPE_INSUFFICIENT
    body_spelling: spaced
  mended:
    reply:
      body:
        error:
          code: 403
          message: 'Request had insufficient authentication scopes. [toolmend] The token lacks the scope https://www.googleapis.com/auth/generative-language.retriever. A refresh cannot add a scope, so a fresh sign-in is needed: sign in again with the browser going through toolmend, or open the URL that `toolmend scopes URL` prints. If the provider refuses the scope for this program, use your own OAuth client or an API key. A restricted API key needs the permission. For Google, that is a Desktop client of a project with the Generative Language API enabled (https://ai.google.dev/gemini-api/docs/oauth), or a key in GEMINI_API_KEY.'
          status: PERMISSION_DENIED
          details:
          - '@type': type.googleapis.com/google.rpc.ErrorInfo
            reason: ACCESS_TOKEN_SCOPE_INSUFFICIENT
  report:
    valid: false
    provider: gemini
    protocol: openai-chat
    errors:
    - the token lacks the scope https://www.googleapis.com/auth/generative-language.retriever; a fresh sign-in is needed
    repairs:
    - {rule: oauth, place: error reply, summary: added the remedy for a missing scope, before: null, after: null}
    model: gemini-2.5-flash
    problems:
    - place: ''
      kind: oauth
      message: the token lacks the scope https://www.googleapis.com/auth/generative-language.retriever; a fresh sign-in is needed
      severity: error
    attempts:
    - cause: ''
      input_tokens: null
      output_tokens: null
      status: 403
    status: 403
  end: true
