# yaml-language-server: $schema=../schema/errors.json
# Refusals that some other rule under `request` answers.
version: 1
errors:
  - match: Use 'max_completion_tokens' instead
    request: {settings: {refused_max_tokens_field: {rename: {max_tokens: max_completion_tokens}}}}
  - match:
      - max_completion_tokens.{0,60}(?:Extra inputs|extra_forbidden)
      - (?:extra_forbidden|Unrecognized request argument|Unknown (?:name|parameter|field)).{0,30}max_completion_tokens
    request: {settings: {refused_max_tokens_field: {rename: {max_completion_tokens: max_tokens}}}}
  - match:
      - (?:unknown variant|Invalid value|Input tag|(?:invalid|unknown|unsupported|unexpected) (?:message )?role)\W{1,5}developer\b
      - developer is not one of
    request: {settings: {refused_developer_role: {roles: {developer: system}}}}
  - match:
      - (?:Tool|Function) names must be unique
      - Duplicate (?:function declaration|tool name|function name)
    request: {unique_tools: true}
  - match: (?:unknown variant|(?:Unsupported|unknown|invalid) tool type)\W{1,5}custom\b
    request: {custom_tools: functions}
  - match:
      - (?:Unknown|Unrecognized|Unsupported) (?:parameter|name|field|key)\W{1,5}(?:tools\S{0,30}\.)?strict\b
      - \bstrict\W{0,3}(?:mode |tools )?(?:(?:is|are) (?:not |un)supported|Extra inputs|was unexpected)
      - (?:Unrecognized request argument supplied|extraneous key)\W{1,3}strict\b
      - (?:extra_forbidden|Extra inputs).{0,60}\btools\b.{0,30}\bfunction\W{1,4}strict\b
      - (?:does not|doesn't) support (?:the )?\W?strict\b
    request: {strict: false}
  - match: (?:Unknown|Unrecognized|Unsupported|extra_forbidden)[^.]{0,50}\bprompt_cache_key\b|\bprompt_cache_key\W{1,4}(?:is unsupported|Extra inputs)
    request: {settings: {refused_prompt_cache_key: {omit: [prompt_cache_key]}}}
