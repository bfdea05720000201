"""A client of OpenAI's Responses."""
