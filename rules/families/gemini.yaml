# yaml-language-server: $schema=../schema/family.json
# Google's Gemini models.
version: 1
match: {models: ["gemini*", "*-gemini-[0-9]*"]}
request:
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
  custom_tools: functions
models:
  "*gemini*":
    request:
      history:
        with:
          - sign_parts  # A past call without a thought signature is refused,
          - sign_calls  # on the Chat endpoint too.
          - split_results_from_text  # Text beside results gives empty replies.
  "*gemini-[12][.-]*":
    request: {history: {without: [sign_parts, sign_calls, split_results_from_text]}}
