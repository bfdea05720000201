toolmend_recording: 2
exchanges:

- recorded: true
  url: https://accounts.google.com/o/oauth2/v2/auth?response_type=code&client_id=1234-own.apps.googleusercontent.com&redirect_uri=http%3A%2F%2Flocalhost%2F&scope=https%3A%2F%2Fwww.googleapis.com%2Fauth%2Fcloud-platform&state=REDACTED
  method: GET
  sign_in: true
  reply:
    status: 200
    content_type: text/html
    body: ''
  mended:
    path: /o/oauth2/v2/auth?response_type=code&client_id=1234-own.apps.googleusercontent.com&redirect_uri=http%3A%2F%2Flocalhost%2F&scope=https%3A%2F%2Fwww.googleapis.com%2Fauth%2Fcloud-platform%20https%3A%2F%2Fwww.googleapis.com%2Fauth%2Fgenerative-language.retriever&state=REDACTED
  report:
    provider: gemini
    protocol: oauth
    repairs:
    - {rule: oauth, place: scope, summary: 'added https://www.googleapis.com/auth/generative-language.retriever', before: ['https://www.googleapis.com/auth/cloud-platform'], after: ['https://www.googleapis.com/auth/cloud-platform', 'https://www.googleapis.com/auth/generative-language.retriever']}
  end: true

- recorded: true
  url: https://accounts.google.com/o/oauth2/v2/auth?response_type=code&client_id=681255809395-cli.apps.googleusercontent.com&redirect_uri=http%3A%2F%2Flocalhost%2F&scope=https%3A%2F%2Fwww.googleapis.com%2Fauth%2Fcloud-platform&state=REDACTED
  method: GET
  sign_in: true
  reply:
    status: 200
    content_type: text/html
    body: ''
  report:
    provider: gemini
    protocol: oauth
    warnings:
    - 'https://www.googleapis.com/auth/generative-language.retriever was not added: the provider refuses that under this client id'
    problems:
    - place: ''
      kind: oauth
      message: 'https://www.googleapis.com/auth/generative-language.retriever was not added: the provider refuses that under this client id'
      severity: warning
  end: true
