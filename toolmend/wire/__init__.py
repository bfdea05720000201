"""Wire formats: framing, and one package per protocol. Knows no dialect and no provider."""
