"""The rewrites of a schema that rule files name."""
