# yaml-language-server: $schema=../schema/errors.json
# Errors about a part of a message that do not say which. Such servers know images, and refuse those in other words.
version: 1
errors:
  - match:
      - unsupported content\[\]\.type  # llama.cpp
      - invalid message format  # Ollama
      - objects must have a 'type' field that is either  # LM Studio
    history: {drop_media: [file, audio, video]}
