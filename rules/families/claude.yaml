# yaml-language-server: $schema=../schema/family.json
# Anthropic's models, which every host serves through Anthropic's own checks.
version: 1
match: {models: ["claude*", "*-claude-[fhmos]*"]}
request:
  schemas:
    - tidy  # The schema must be valid under draft 2020-12,
    - prefix_items  # in which items is never a list.
    - property_names: {longest: 64, punctuation: ".-"}  # "Property keys should match pattern".
    - object_root  # A union at the root is refused.
  strict:  # Optional properties may stay, but it refuses
    - no_loops  # recursion,
    - from_openapi  # nullable,
    - bare_refs  # a reference combined with anything,
    - merge_all_of  # objects that are closed in parts,
    - one_of_to_any_of  # oneOf,
    - boolean_schemas  # true and false for a schema,
    - merge_tuples  # tuples,
    - distribute_unions  # a type or properties beside anyOf,
    - need_types  # a schema with no type,
    - close_objects  # an open object,
    - scalar_enums  # an object or an array in an enum,
    - simple_patterns  # look-arounds, back-references and \b,
    - string_formats: [date-time, time, date, duration, email, hostname, uri, ipv4, ipv6, uuid]  # other formats,
    - describe_above: {minItems: 1}  # a minItems above 1,
    - describe: [minimum, maximum, exclusiveMinimum, exclusiveMaximum, multipleOf, minLength, maxLength, maxItems,
                 uniqueItems, contains, minContains, maxContains, minProperties, maxProperties, propertyNames,
                 dependentRequired, not, if, then, else]  # and all other bounds and conditions.
  tool_names: {longest: 128, punctuation: "-"}
  history:
    with: [id_pattern: "[a-zA-Z0-9_-]+"]  # Ids from other providers may hold dots and colons.
  custom_tools: functions
  settings:
    forced_call:  # "Thinking may not be enabled when tool_choice forces tool use."
      when: {protocol: anthropic, tools: forced, thinking.type: enabled}
      relax_choice: auto
models:
  "*claude-fable-5[-.][1-9]*": &never_forced  # These always think, and so refuse any forced call.
    request:
      settings:
        forced_call: {when: {tools: forced}, relax_choice: auto}
  "*claude-mythos-5[-.][1-9]*": *never_forced
  "*claude-mythos-preview*": *never_forced
