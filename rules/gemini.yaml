# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
family: gemini
match: {hosts: [generativelanguage.googleapis.com]}
upstream:
  url: https://generativelanguage.googleapis.com/v1beta
  protocol: gemini
  key_env: GEMINI_API_KEY
  translated:  # These hold for every upstream that speaks this protocol. A name may start with models/.
    "*": {max_tokens: 65536, efforts: [low, medium, high]}  # Gemini 4 refuses a budget.
    "*gemini-3-pro*": {efforts: [low, high]}
    "*gemini-3-flash*": &minimal {efforts: [minimal, low, medium, high]}
    "*gemini-3.[1-6]-flash*": *minimal
    "*gemini-2.5*": {efforts: [], thinking: always}  # These take only a budget.
    "*gemini-2.5-flash*": {thinking: optional}
    "*gemma*": {thinking: never}
    "*gemma-[1-3]*": &old {max_tokens: 8192, thinking: never}
    "*gemini-1.*": *old
    "*gemini-2.0*": *old
request:
  schema_field: parametersJsonSchema  # It loses far less than `parameters`, which the Chat endpoint still needs.
  settings:
    unknown_fields: {when: {protocol: openai-chat}, omit: [store]}  # It is an "Unknown name".
oauth:
  - sign_in: [accounts.google.com/o/oauth2/*auth, "iamcredentials.googleapis.com/*:generateAccessToken"]
    token: [oauth2.googleapis.com/token, accounts.google.com/o/oauth2/token, www.googleapis.com/oauth2/*/token]
    when_scope: https://www.googleapis.com/auth/cloud-platform
    add: ["https://www.googleapis.com/auth/generative-language.retriever"]
    never_for_clients:  # Google blocks a sign-in that asks for a scope which its own client did not register.
      - 681255809395-*  # Gemini CLI
      - 32555940559.*  # gcloud auth login
      - 32555940559-*
      - 764086051850-*  # gcloud auth application-default login
    remedy: For Google, that is a Desktop client of a project with the Generative Language API enabled
      (https://ai.google.dev/gemini-api/docs/oauth), or a key in GEMINI_API_KEY.
models:
  "gemma-[1-3]*":  # These are refused both tools and a system instruction.
    request: {tools: prompt, prompt_role: user}
