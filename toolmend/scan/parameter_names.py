"""What a parameter's name says about its value, in any word style: `file_path`, `filePath`, `--path`."""

import re

_PATH_WORDS = "path|file|filename|filepath|dir|directory|folder|cwd|workdir"
_COMMAND_WORDS = "command|cmd|commandline"
_VERBATIM_WORDS = f"{_PATH_WORDS}|{_COMMAND_WORDS}|pattern|regex|regexp|glob|args|argv"
_LAST_WORD = re.compile(r"[A-Z]?[a-z]+\Z|[A-Z]+\Z")
_PATH = re.compile(f"(?:{_PATH_WORDS})", re.IGNORECASE)
_COMMAND = re.compile(f"(?:{_COMMAND_WORDS})", re.IGNORECASE)
_VERBATIM = re.compile(f"(?:{_VERBATIM_WORDS})s?", re.IGNORECASE)


def is_path(key: str) -> bool:
    return bool(_PATH.fullmatch(_last_word(key)))


def is_command(key: str) -> bool:
    return bool(_COMMAND.fullmatch(_last_word(key)))


def is_verbatim(key: str) -> bool:
    """Whether it holds a path, a pattern or a command: text in which a backslash is usual and a tab is not."""
    return bool(_VERBATIM.fullmatch(_last_word(key)))


def _last_word(key: str) -> str:
    word = _LAST_WORD.search(key[-32:])
    return word[0] if word else ""
