"""Agent frameworks, each in a tool loop with and without toolmend."""
