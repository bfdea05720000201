"""What each Python program is asked, and its one tool."""

from pathlib import Path

QUESTION = "What does token.txt say?"


def read_file(path: str) -> str:
    """Read a text file."""
    return Path(path).read_text()
