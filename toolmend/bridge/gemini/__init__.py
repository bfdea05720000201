"""Gemini's generateContent, as a client's protocol and as an upstream's."""
