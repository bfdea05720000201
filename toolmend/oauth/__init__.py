"""OAuth scopes."""
