# yaml-language-server: $schema=../schema/family.json
# OpenAI's GPT and o-series models, but not its open weights.
version: 1
match: {models: ["*gpt-[3-9]*", "o[1-9]", "o[1-9]-*", "codex-*"]}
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
    with:
      - id_pattern: ".{1,40}"  # The limit of older models; newer ones take 64.
      - item_ids  # Responses checks the id of each item,
      - pair_reasoning  # and that reasoning comes with the item that followed it.
models:
  "*gpt-[34]*": {request: {history: {without: [pair_reasoning]}}}  # These do not reason.
  "o[1-9]*":
    request:
      settings:
        output_limit: &output_limit {when: {protocol: openai-chat}, rename: {max_tokens: max_completion_tokens}}
        parallel_calls: {when: {protocol: openai-chat}, omit: [parallel_tool_calls]}  # "Unsupported parameter".
  "*gpt-[5-9]*":
    request:
      history: {with: [id_pattern: ".{1,64}"]}
      settings: {output_limit: *output_limit}
  "openai/*":  # A router's name. It spells the settings itself.
    request: {settings: {output_limit: false}}
