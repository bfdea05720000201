# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [generativelanguage.googleapis.com]}
upstream:
  url: https://generativelanguage.googleapis.com/v1beta
  protocol: gemini
  key_env: GEMINI_API_KEY
  translated:  # These hold for every upstream that speaks this protocol. A name may start with models/.
    "*": {max_tokens: 65536, thinking: always}
    "*flash*": {thinking: optional}
    "*gemma*": {thinking: never}
    "*gemma-[1-3]*": &old {max_tokens: 8192, thinking: never}
    "*gemini-1.*": *old
    "*gemini-2.0*": *old
request:
  schema_field: parametersJsonSchema  # It loses far less than `parameters`, which the Chat endpoint still needs.
  schemas:  # `parameters` is a protobuf message that knows only part of JSON Schema.
    - tidy  # Each field has one kind of value.
    - inline_refs  # It has no $ref,
    - merge_all_of  # no allOf,
    - object_root  # no root but an object,
    - one_of_to_any_of  # no oneOf,
    - boolean_schemas  # no true or false for a schema,
    - const_to_enum  # no const,
    - inclusive_bounds  # no exclusive bounds,
    - merge_tuples  # and no tuples.
    - distribute_unions  # properties and items beside anyOf are refused.
    - split_types  # A type is one word; null becomes nullable.
    - infer_types  # properties, items and enum each need their type.
    - array_items  # An array without items is refused.
    - string_enums  # Only strings that are not empty may be listed.
    - prune_required  # required may name only properties of its own level.
    - string_formats: [enum, date-time]  # Any other is refused.
    - keep: [type, format, title, description, nullable, enum, items, minItems, maxItems, properties, required,
             minProperties, maxProperties, minimum, maximum, minLength, maxLength, pattern, example, anyOf,
             propertyOrdering, default]  # Any other key is an "Unknown name".
  json_schemas:  # `parametersJsonSchema` takes nearly all of it.
    - tidy  # It must be JSON Schema.
    - plain_refs  # Dangling references, endless loops and keywords beside $ref are refused,
    - object_root  # and so is any other root.
    - prefix_items  # A list under items has been reported as refused,
    - prune_required  # as has a required name that is no property.
  strict: false  # A declaration has no such field.
  tool_names: {longest: 64, punctuation: ".:-", letter_first: true}
  history:
    with: [open_with_user]  # A call may not open the conversation.
response:
  draft_window: 0  # Its reasoning comes in parts of its own.
oauth:
  - sign_in: [accounts.google.com/o/oauth2/*auth, "iamcredentials.googleapis.com/*:generateAccessToken"]
    token: [oauth2.googleapis.com/token, accounts.google.com/o/oauth2/token, www.googleapis.com/oauth2/*/token]
    when_scope: https://www.googleapis.com/auth/cloud-platform
    add: [https://www.googleapis.com/auth/generative-language.retriever]
    never_for_clients:  # Google blocks a sign-in that asks for a scope which its own client did not register.
      - 681255809395-*  # Gemini CLI
      - 32555940559.*  # gcloud auth login
      - 32555940559-*
      - 764086051850-*  # gcloud auth application-default login
    remedy: For Google, that is a Desktop client of a project with the Generative Language API enabled
      (https://ai.google.dev/gemini-api/docs/oauth), or a key in GEMINI_API_KEY.
models:
  "gemini-[3-9]*": &third
    request:
      history:
        with:
          - sign_calls  # Its Chat endpoint wants thought signatures too.
          - split_results_from_text  # Text beside results gives empty replies.
  "gemini-*-latest": *third
  "gemma-[1-3]*":  # These are refused both tools and a system instruction.
    request: {tools: prompt, prompt_role: user}
