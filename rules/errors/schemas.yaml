# yaml-language-server: $schema=../schema/errors.json
# Refusals of a tool that name no keyword which is there, or whose cure is not that keyword's. The vaguest come last.
version: 1
errors:
  - match: "'additionalProperties' is required to be supplied|additionalProperties.{0,30}set to false"
    strict: close_objects
  - match: "'required' is required to be supplied"
    strict: require_all
  - match: grammar is too large|too complex for compilation|too many (?:optional|strict)
    request: {strict: false}
  - match: at the top level|root must be an object|schema should be of type OBJECT|must be a JSON Schema of 'type
    schemas: object_root
  - match: object schema missing properties
    schemas: root_properties
  - match: 'array schema missing items|items: missing field'
    schemas: array_items
  - match: should be non-empty for OBJECT
    schemas: objects_as_strings
  - match: \(TYPE_STRING\)|unmarshal number.{0,120}enum
    schemas: enums_as_strings
  - match: only allowed for OBJECT type|field predicate failed
    schemas: infer_types
  - match: other fields alongside any_of
    schemas: bare_unions
  - match: didn't specify the schema type
    schemas: type_everything
  - match: property schema 'false'
    schemas: open_objects
  - match: undefined schema|ref loops|alongside unsupported fields|has multiple schemas
    schemas: inline_refs
  - match: look-?(?:around|ahead|behind)
    schemas: simple_patterns
  - match: too many states
    schemas: {describe: [pattern, format, minimum, maximum, minItems, maxItems, maxLength]}
  - match: too many states|grammar is too large|too complex for compilation
    request: {output_format: json}
  - match: not supported by xgrammar
    schemas: {describe: [multipleOf, uniqueItems, contains, propertyNames, format]}
  - match: Pattern must start with|failed to parse grammar|schema conversion failed
    schemas: {describe: [pattern, maxLength]}
  - match: Invalid arguments passed to the model
    schemas: {describe: [pattern, format]}
  - match: JSON schema is invalid|invalid 'parameters' schema|null is not of type|cannot unmarshal.{0,160}(?:tools|parameters)
    schemas: tidy
  - match: Property keys should match
    schemas: {property_names: {longest: 64}}
  - match: (?:Tool|Function) names must be unique|Duplicate (?:function declaration|tool name|function name)
    request: {unique_tools: true}
  - match: Invalid function name|(?:function|tool) name\b.{0,120}(?:pattern|too long|at most|must (?:start|be)|invalid)
    tool_names: {longest: 64, punctuation: "-", letter_first: true}
