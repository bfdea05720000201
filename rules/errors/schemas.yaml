# yaml-language-server: $schema=../schema/errors.json
# Refusals of a tool's schema. The first entry that matches counts, so the vaguest come last.
version: 1
errors:
  - match:
      - "'additionalProperties' is required to be supplied"
      - additionalProperties.{0,30}set to false
    strict: close_objects
  - match: "'required' is required to be supplied"
    strict: require_all
  - match:
      - at the top level
      - root must be an object
      - schema should be of type OBJECT
    schemas: object_root
  - match:
      - must be a JSON Schema of 'type
      - input_schema\.type
    schemas: object_root
  - match: object schema missing properties
    schemas: root_properties
  - match:
      - array schema missing items
      - 'items: missing field'
    schemas: array_items
  - match: should be non-empty for OBJECT
    schemas: objects_as_strings
  - match:
      - \(TYPE_STRING\)
      - unmarshal number.{0,120}enum
    schemas: enums_as_strings
  - match: enum.{0,10}(?:only allowed for STRING|cannot be empty)
    schemas: string_enums
  - match:
      - Unknown name \W{1,3}items.{0,300}not repeating
      - items must be an object
    schemas: merge_tuples
  - match: Proto field is not repeating
    schemas: split_types
  - match:
      - only allowed for OBJECT type
      - field predicate failed
    schemas: infer_types
  - match: property is not defined
    schemas: prune_required
  - match: "'required' present but 'properties' is missing"
    schemas: drop_empty_required
  - match: are supported for STRING type
    schemas: {describe: [format]}
  - match: other fields alongside any_of
    schemas: bare_unions
  - match: didn't specify the schema type
    schemas: type_everything
  - match: type should be defined in anyOf items
    schemas: distribute_unions
  - match: property schema 'false'
    schemas: open_objects
  - match: property schema for.{0,140}must be an object
    schemas: boolean_schemas
  - match:
      - undefined schema
      - ref loops
      - \$ref\b
      - \$defs\b
      - alongside unsupported fields
    schemas: inline_refs
  - match:
      - Unknown name \W{1,3}allOf
      - "'allOf' is not permitted"
    schemas: merge_all_of
  - match:
      - Unknown name \W{1,3}oneOf
      - "'oneOf' is not permitted"
    schemas: one_of_to_any_of
  - match: Unknown name \W{1,3}const\b
    schemas: const_to_enum
  - match: Unknown name \W{1,3}?{keyword}\W{1,3} at '[^']{0,200}\.parameters
    schemas: {describe: ["{keyword}"]}
  - match: 'Unimplemented keys: \W{1,4}?{keyword}'
    schemas: {describe: ["{keyword}"]}
  - match: Invalid schema.{0,300}'{keyword}' is not permitted
    schemas: {describe: ["{keyword}"]}
  - match: too many states
    schemas: {describe: [pattern, format, minimum, maximum, minItems, maxItems, maxLength]}
  - match: not supported by xgrammar
    schemas: {describe: [multipleOf, uniqueItems, contains, propertyNames, format]}
  - match:
      - Pattern must start with
      - failed to parse grammar
      - schema conversion failed
    schemas: {describe: [pattern, maxLength]}
  - match: Invalid arguments passed to the model
    schemas: {describe: [pattern, format]}
  - match:
      - JSON schema is invalid
      - null is not of type
      - cannot unmarshal.{0,160}(?:tools|parameters)
    schemas: tidy
