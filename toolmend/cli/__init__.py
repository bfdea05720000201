"""The `toolmend` command."""
