# yaml-language-server: $schema=../schema/errors.json
# Errors about the key, the quota, the load, a policy or the model's name. Whatever else they name, they pass at once.
version: 1
errors:
  - match:
      - api.?key|authenticat(?:e|ion)\b|unauthori[sz]ed|\bquota|\bcredits?\b|billing|\bbalance\b|rate.?limit|overloaded|\bcapacity\b
      - content.?(?:filter|policy|management)|(?:usage|data) polic|safety system|\bflagged\b|inappropriate
      - model_not_found|model \S{1,100} (?:not found|does not exist)|(?:no such|unknown) model
    unless: belongs? to a different|another (?:key|account|organi)|encrypted.content
    final: pass on
