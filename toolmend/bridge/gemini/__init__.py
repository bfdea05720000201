"""An upstream that speaks Gemini's generateContent."""
