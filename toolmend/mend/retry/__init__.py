"""Second requests: a refused request is refitted, and a reply that no repair can save is asked for again."""
