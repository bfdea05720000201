# yaml-language-server: $schema=../schema/errors.json
# Errors about the key, the quota, the load, a policy or the model's name. Whatever else they name, they pass at once.
version: 1
errors:
  - match:  # Leaving out the effort would get round this one, but the client has asked for it.
      - \btools with reasoning.{0,20} (?:are|is) not supported
      - \btools\b.{0,60}\breasoning.{0,200}(?:/v1/responses|responses api)
      - \breasoning.{0,60}\btools\b.{0,200}(?:/v1/responses|responses api)
    final: pass on
    hint: "this model takes tools beside reasoning only over Responses; if the server has that, try request: {settings:
      {reasoning_with_tools: {when: {protocol: openai-chat, tools: some}, send_as: openai-responses}}} in its rule file"
  - match:
      - \b(?:tools?|function calling)\W? [\w ]{0,40}\b(?:with|and|alongside) \W?reasoning.effort
      - '\breasoning.effort\W? [\w ]{0,40}\b(?:with|and|alongside|when)(?: using)? \W?(?:(?:function )?tools\b|(?:tool|function) call)'
    final: pass on
    hint: this model does not take tools beside a reasoning effort, so the client must go without one of them
  - match:
      - api.?key|authenticat(?:e|ion)\b|unauthori[sz]ed|\bquota|\bcredits?\b|billing|\bbalance\b|rate.?limit|overloaded|\bcapacity\b
      - content.?(?:filter|policy|management)|(?:usage|data) polic|safety system|\bflagged\b|inappropriate
      - (?:by|failed) (?:\w+ ){0,2}(?:moderation|guardrail)|sensitive (?:content|information|words)|safety reasons|敏感|不安全
      - budget (?:has been )?exceeded|usage limit|out of memory|\bis busy\b|余额|欠费|繁忙
      - model_not_found|model \S{1,100} (?:not found|does not exist)|(?:no such|unknown) model
    unless: belongs? to a different|another (?:key|account|organi)|encrypted.content|invalid schema
    final: pass on
