# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.openai.com, "*.api.openai.com", chatgpt.com]}
upstream:
  url: https://api.openai.com/v1
  protocol: [openai-chat, openai-responses]
  key_env: OPENAI_API_KEY
  translated:  # These models refuse an effort, and more tokens than they can write.
    "gpt-4*": {max_tokens: 16384, omit: [reasoning_effort]}
    "gpt-4.1*": {max_tokens: 32768}
request:
  schemas:
    - tidy  # The schema is checked against JSON Schema's own.
    - object_root  # A union at the root is refused.
    - root_properties  # So is a root without properties,
    - prefix_items  # a list under items,
    - array_items  # and an array without items.
  strict:  # Strict mode refuses
    - from_openapi  # nullable,
    - bare_refs  # keywords beside $ref,
    - merge_all_of  # allOf,
    - one_of_to_any_of  # oneOf,
    - boolean_schemas  # true and false for a schema,
    - merge_tuples  # tuples,
    - distribute_unions  # properties beside anyOf,
    - need_types  # a schema with no type,
    - close_objects  # an open object,
    - require_all  # an optional property,
    - simple_patterns  # look-arounds,
    - string_formats: [date-time, time, date, duration, email, hostname, ipv4, ipv6, uuid]  # other formats,
    - describe: [default, minLength, maxLength, uniqueItems, contains, minContains, maxContains, unevaluatedItems,
                 minProperties, maxProperties, propertyNames, dependentRequired, not, if, then, else]  # these keywords,
    - at_most: {levels: 10, properties: 5000, values: 1000}  # and anything larger.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with: [id_pattern: ".{1,40}"]  # The limit of older models; newer ones take 64.
response:
  markerless: false  # These models call tools natively, so bare JSON is an answer.
  draft_window: 0  # They put no think tags in their text.
  stream_arguments: true
models:
  "gpt-[5-9]*":
    request: {history: {with: [id_pattern: ".{1,64}"]}}
