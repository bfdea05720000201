# yaml-language-server: $schema=../schema/errors.json
# What to try when an error names a place in the request. What stands there chooses the entries. They are tried from
# the top, each repair in turn, and one that would change nothing is passed over.
version: 1
places:
  # The tool choice. It comes before the settings, so that reasoning stays on where the two do not go together.
  - at: tool choice
    try: [fit: {relax_choice: required}, fit: {relax_choice: auto}]

  # The output limit. It is never raised, and is removed only if it is too large.
  - at: output limit
    named: [max_tokens]
    match: use \W?max_completion_tokens
    try: [fit: {rename: {max_tokens: max_completion_tokens}}]
  - at: output limit
    try: [lower: to the room left]
  - at: output limit
    named: [max_completion_tokens]
    match: &unknown unknown|unrecogni[sz]ed|unexpected|extraneous|extra.(?:inputs|fields|forbidden)|additional properties|not (?:a )?(?:permitted|allowed|understood|recogni[sz]ed|valid (?:field|param))|unsupported|not support|cannot find field
    try: [fit: {rename: {max_completion_tokens: max_tokens}}]
  - at: output limit
    match: too (?:large|high|big)|exceeds|cannot be greater
    unless: context
    try: [setting: max_tokens]

  # Reasoning that another model or key has signed, or that nobody has.
  - at: reasoning
    match: signature|encrypt|verif|\b(?:block|item|variant)|content|[.\[]\d
    try: &unsigned [history: {drop_signed_reasoning: earlier_turns}, history: {drop_signed_reasoning: all}]

  # Media. An error about one picture's size or format says nothing of the others.
  - at: medium
    match: type|name|format
    try: [history: label_media]
  - at: medium
    match: \b(?:tool|function|role|user|string)|tool_?result
    try: [history: move_result_media]
  - at: medium
    unless: \d ?[MK]i?B|\d bytes|pixel|dimension|too (?:large|big|small|many)|at most [1-9]|image/\w|base64|decod|download|fetch|corrupt|timeout|\bname\b
    try: [history: {drop_media: ["{name}"]}]

  # Schemas. A keyword is spelled in another way where there is one, and else described to the model.
  - at: schema keyword
    named: [$ref, $defs, definitions, ref, defs]
    try: [schemas: inline_refs]
  - at: schema keyword
    named: [allOf]
    try: [schemas: merge_all_of]
  - at: schema keyword
    named: [oneOf]
    try: [schemas: object_root, schemas: one_of_to_any_of]
  - at: schema keyword
    named: [anyOf]
    try: [schemas: object_root, schemas: distribute_unions, schemas: bare_unions]
  - at: schema keyword
    named: [const]
    try: [schemas: const_to_enum]
  - at: schema keyword
    named: [enum]
    try: [schemas: infer_types, schemas: enums_as_strings, schemas: string_enums]
  - at: schema keyword
    named: [type]
    is: [set, empty, absent]
    try: [schemas: tidy, schemas: split_types, schemas: type_everything]
  - at: schema keyword
    named: [items, prefixItems]
    is: [set, empty, absent]
    try: [schemas: array_items, schemas: boolean_schemas, schemas: merge_tuples, schemas: type_everything]
  - at: schema keyword
    named: [properties]
    is: [empty, absent]
    try: [schemas: root_properties, schemas: objects_as_strings]
  - at: schema keyword
    named: [required]
    try: [schemas: tidy, schemas: prune_required, schemas: drop_empty_required]
  - at: schema keyword
    named: [nullable]
    try: [schemas: from_openapi]
  - at: schema keyword
    named: [exclusiveMinimum, exclusiveMaximum]
    try: [schemas: inclusive_bounds]
  - at: schema keyword
    named: [pattern]
    try: [schemas: simple_patterns]
  - at: schema keyword
    not_named: [type, properties, items, required, description]
    try: [schemas: {describe: ["{name}"]}]
  - at: [schema, tool]
    try:
      - request: &plain_schemas
          schemas:
            with: [tidy, inline_refs, merge_all_of, object_root, root_type, root_properties, boolean_schemas,
                   one_of_to_any_of, const_to_enum, prefix_items, array_items, prune_required, describe: [$schema, not]]
  - at: schema
    try: [schemas: type_everything, request: {strict: false}]

  # The output format. In a weaker form it is described in the prompt, and toolmend checks the answer.
  - at: output format
    match: tool|function
    try: [request: {format_beside_tools: false}]
  - at: output format
    try: [request: {output_format: json}, request: {output_format: prompt}]

  # Tools.
  - at: tool field
    named: [strict]
    try: [request: {strict: false}]
  - at: tool field
    named: [name]
    try: [tool_names: {longest: 64, punctuation: "-", letter_first: true}, request: {unique_tools: true}]
  - at: tool field
    named: [description]
    is: [empty, absent]
    try: [fit: {fill: {"{path}": "(No description.)"}}]
  - at: tool field
    named: [parameters, input_schema]
    is: [empty, absent]
    try: [fit: {fill: {"{path}": {type: object, properties: {}}}}]
  - at: tool type
    named: [custom]
    try: [request: {custom_tools: functions}]
  - at: tool type
    try: [fit: {omit_tools: ["{name}"]}]
  - at: [tool list, tool field]
    named: [tools, functions, description]
    match: too (?:long|many)|maximum|at most|more than|exceed
    try: [tools: prompt]
  - at: tool list
    is: [empty]
    try: [fit: {omit_empty: ["{path}"]}]
  - at: tool list
    match: (?:unknown|unrecogni[sz]ed|unsupported|unexpected) [\w ]{0,30}\W{1,4}tools\W|^(?:body\.)?tools\W+extra
    try: [tools: prompt]

  # Content of a type that is refused.
  - at: [content, message field]
    named: [content]
    is: [empty, absent]
    try: [fit: {fill: {"{path}": ""}}, history: fill_empty, fit: {omit_empty: ["{path}"]}]
  - at: [content, message field]
    named: [output, parts, text]
    is: [empty]
    try: [history: fill_empty]
  - at: message field
    named: [json]
    try: [history: {parts_as_text: [json]}]
  - at: content part
    not_named: ["", text, tool_use, tool_result]
    try: [history: {parts_as_text: ["{name}"]}]
  - at: [content, content part, conversation]
    unless: empty|blank
    try: [history: text_content, history: move_result_media, history: fill_empty]

  # Roles.
  - at: role
    named: [developer]
    try: [fit: {roles: {developer: system}}]
  - at: role
    named: [system]
    match: role|messages?\b|instruction|system.(?:prompt|turn|content)|system["'`]|support|allow  # Not "system error".
    try: [history: system_first, fit: {roles: {system: user}}]

  # Fields of messages, items and tools.
  - at: message field
    named: [id, tool_call_id, tool_use_id, call_id]
    unless: *unknown
    try: [history: item_ids, history: {id_pattern: "[a-zA-Z0-9]{9}"}]
  - at: message field
    named: [name]
    is: [empty, absent]
    try: [history: name_results]
  - at: message field
    named: [name]
    match: pattern|too long|at most
    try: [tool_names: {longest: 64, punctuation: "-", letter_first: true}, fit: {omit: [messages.*.name]}]
  - at: message field
    named: [reasoning_content]
    is: [empty, absent]
    try: [history: {fill_reasoning: every_turn}]
  - at: message field
    named: [reasoning_content]
    try: [history: drop_reasoning]
  - at: [message field, tool field]
    is: [empty]
    not_named: [arguments, args, input, response, text]
    try: [fit: {omit_empty: ["{everywhere}"]}]
  - at: message field
    named: [id, name, type]
    match: *unknown
    unless: variant|value|type\W+\w+\W+(?:is )?(?:not|un)
    try: [fit: {omit: ["{path}"]}]
  - at: [message field, tool field]
    not_named: [id, name, type, description, parameters, input_schema, format, text, refusal, tool_calls, function,
                function_call, function_response, custom, arguments, args, input, response, json, tool_use, tool_result,
                tool_call_id, tool_use_id, call_id, source, data, bytes, url, image, image_url, images, file, file_id,
                file_data, file_uri, inline_data, input_audio, document, video, audio, mime_type, media_type,
                encrypted_content, is_error, stdout, stderr, result, results, outputs, action, actions, command, commands,
                operation, diff, code, executable_code, code_execution_result, "approv*"]
    try: [fit: {omit: ["{everywhere}"]}]

  # Settings. Some decide who answers, what is asked, or what becomes of the data. Of those, only the last kind may go,
  # and only if the server has never heard of it. So it is with what a provider's own tool may reach, and a limit on
  # that never goes.
  - at: setting
    not_named: [model, stream, prompt, previous_response_id, conversation, cached_content, anthropic_version,
                store, user, "*safety*", "*guardrail*", "*moderation*", "*retention*", "*privacy*",
                safe_prompt, provider, models, route, service_tier, inference_geo, zdr,
                documents, tools, mcp_servers, data_sources, container]
    try: [fit: {omit: ["{path}"], omit_empty: ["{path}"]}]
  - at: setting
    named: [tools, mcp_servers, data_sources, container]
    not_named: ["allowed*", "blocked*", "*filter*", require_approval, tool_configuration]
    match: *unknown
    try: [fit: {omit: ["{path}"], omit_empty: ["{path}"]}]
  - at: setting
    named: [store, user, "*safety*", "*guardrail*", "*moderation*", "*retention*", "*privacy*", safe_prompt, provider,
            models, route, service_tier, inference_geo, zdr]
    match: (?:unknown|unrecogni[sz]ed|unexpected|extraneous|unsupported) (?:request |keyword )?(?:name|field|key|param|argument|propert)|extra.(?:inputs|fields|forbidden)|was unexpected|property \S+ is unsupported
    try: [fit: {omit: ["{path}"], omit_empty: ["{path}"]}]

  # An error may speak of reasoning only to say why it refuses a setting, so that was tried first.
  - at: reasoning
    try: *unsigned

  # The conversation as a whole, or a message with nothing in it named.
  - at: [conversation, message]
    try: [history: start_with_user, history: fill_empty, history: {drop_signed_reasoning: all}]

  # An error with no place gets one try, in the plainest form that loses nothing.
  - at: nowhere
    try:
      - request:
          <<: *plain_schemas
          history: {with: [text_content, move_result_media, start_with_user]}
          settings:
            plain_fields:
              when: {protocol: openai-chat}
              fill:
                messages.role=assistant.content: ""
                tools.type=function.function.parameters: {type: object, properties: {}}
