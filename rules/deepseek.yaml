# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [api.deepseek.com]}
upstream:
  url: https://api.deepseek.com/v1
  key_env: DEEPSEEK_API_KEY
  translated:  # Claude Code asks for 128000 tokens, and more than a model can write is refused.
    deepseek-chat: {max_tokens: 8192}
    deepseek-reasoner: {max_tokens: 65536}
request:
  schemas:
    - tidy  # A keyword that is null is refused,
    - root_type  # and so is a root without a type.
  strict:  # As OpenAI's, with fewer formats and bounds. It refuses
    - from_openapi  # nullable,
    - object_root  # a union at the root,
    - bare_refs  # keywords beside $ref,
    - merge_all_of  # allOf,
    - one_of_to_any_of  # oneOf,
    - boolean_schemas  # true and false for a schema,
    - merge_tuples  # tuples,
    - array_items  # an array without items,
    - distribute_unions  # properties beside anyOf,
    - need_types  # a schema with no type,
    - close_objects  # an open object,
    - require_all  # an optional property,
    - string_formats: [email, hostname, ipv4, ipv6, uuid]  # other formats,
    - describe: [minLength, maxLength, minItems, maxItems, uniqueItems, contains, minContains, maxContains,
                 unevaluatedItems, minProperties, maxProperties, propertyNames, dependentRequired, not, if, then,
                 else]  # and these keywords.
  tool_names: {longest: 64, punctuation: "-"}
  history:
    with: [fill_reasoning: every_turn]  # Thinking mode wants reasoning_content back.
