# yaml-language-server: $schema=schema/provider.json
version: 1
extends: generic
match: {hosts: [openrouter.ai, "*.openrouter.ai"]}
upstream: {url: "https://openrouter.ai/api/v1", key_env: OPENROUTER_API_KEY}
request:
  tool_names: {longest: 64, punctuation: "-", letter_first: true}  # For other models: what every provider takes.
  history: {without: [sign_calls]}  # It carries thought signatures in a field of its own.
models:  # It hands tools on as they are, so a model's maker sets the rules.
  "anthropic/*": {request: {tools_like: anthropic}}
  "deepseek/*": {request: {tools_like: deepseek}}
  "google/gemini-*": {request: {tools_like: gemini}}
  "mistralai/*": {request: {tools_like: mistral}}
  "moonshotai/*": {request: {tools_like: moonshot}}
  "openai/*": {request: {tools_like: openai}}
  "qwen/*": {request: {tools_like: qwen}}
  "x-ai/*": {request: {tools_like: xai}}
