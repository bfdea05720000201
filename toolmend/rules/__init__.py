"""Rule files: YAML in, frozen and typed rules out, and errors that name the file and line."""
