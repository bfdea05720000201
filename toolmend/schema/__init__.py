"""Tool schemas: rewriting them for a provider, and checking and typing arguments against them."""
