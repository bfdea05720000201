"""Text in; text and calls out. Knows no protocol, and no dialect but through its rule file."""
