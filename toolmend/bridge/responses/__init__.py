"""OpenAI's Responses, as a client's protocol and as an upstream's."""
