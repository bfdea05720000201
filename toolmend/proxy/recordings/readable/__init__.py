"""The readable form of a recording: YAML that reads like the conversation, and holds every byte of its bodies."""
