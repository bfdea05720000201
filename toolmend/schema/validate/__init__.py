"""Check a call's arguments against its schema, and convert their types."""
