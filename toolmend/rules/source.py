"""One YAML file, read so that any value can be traced to its line."""

import codecs
import difflib
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml.error import MarkedYAMLError, YAMLError
from ruamel.yaml.reader import ReaderError

from toolmend.rules import yaml_tree

type Steps = Sequence[str | int]

LARGEST_FILE = 1 << 20
_TOO_MUCH = f"nested too deeply, or more than {yaml_tree.MOST_VALUES} values"
_LINE_END = re.compile(r"\r\n|\r|\n")
_SLIPS = {
    r"```": "this is the fence of a Markdown code block; remove it",
    r" *\t": "this line is indented with a tab; use spaces",
    r"[^#'\"]*[\u00a0\u202f]": "this line has a no-break space; use an ordinary one",
}


class RuleError(Exception):
    """A mistake in a rule file or folder."""

    def __init__(self, file: Path, line: int | None, cause: str) -> None:
        super().__init__(f"{file}:{line}: {cause}" if line else f"{file}: {cause}")
        self.file = file
        self.line = line
        self.cause = cause


def suggestion(word: object, valid: Iterable[object]) -> str:
    """The end of a message about an unknown word: the nearest valid one, or else all of them."""
    words = sorted({str(each) for each in valid})
    nearest = difflib.get_close_matches(str(word).lower(), words, n=1, cutoff=0.5)
    if nearest:
        return f"; did you mean '{nearest[0]}'?"
    return f"; expected one of: {', '.join(words)}"


def as_list(value: str | list[str]) -> list[str]:
    """A setting that may be one text or several."""
    return [value] if isinstance(value, str) else value


@dataclass(frozen=True, eq=False)
class Source:
    file: Path
    data: Any
    _text: str

    @classmethod
    def read(cls, file: Path) -> "Source":
        text = _text(file)
        return cls(file, parse(file, text), text)

    @classmethod
    def read_trusted(cls, file: Path) -> "Source":
        """Quicker, for a file that the tests have read. What the quick parser refuses is left to `read`."""
        text = _text(file)
        try:
            return cls(file, yaml_tree.load_trusted(text), text)
        except YAMLError:
            return cls.read(file)

    def error(self, steps: Steps, cause: str) -> RuleError:
        """An error at the value that `steps` lead to, or as near to it as they get."""
        return RuleError(self.file, yaml_tree.line_of(self._text, steps), cause)


def decode(raw: bytes) -> str:
    """A file as editors save it: UTF-8 or UTF-16. Raises UnicodeDecodeError."""
    if raw[:2].count(0) == 1 and raw[2:4].count(0) == 1:  # Two Latin letters in UTF-16, with no byte-order mark.
        return raw.decode("utf-16-le" if raw[0] else "utf-16-be")
    return raw.decode("utf-16" if raw.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) else "utf-8-sig")


def _text(file: Path) -> str:
    try:
        with file.open("rb") as stream:
            raw = stream.read(LARGEST_FILE + 1)
    except OSError as error:
        raise RuleError(file, None, f"cannot be read: {error.strerror}") from None
    if len(raw) > LARGEST_FILE:
        raise RuleError(file, None, "is larger than 1 MiB")
    try:
        return decode(raw)
    except UnicodeDecodeError as error:
        raise RuleError(file, raw.count(b"\n", 0, error.start) + 1, "not UTF-8; save the file as UTF-8") from None


def parse(file: Path, text: str, load: Callable[[str], Any] = yaml_tree.load) -> Any:
    """Raises RuleError."""
    try:
        return load(text)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        raise _syntax_error(file, text, mark.line if mark else 0, error) from None
    except ReaderError as error:
        before = text.partition(chr(error.character))[0]
        cause = f"not valid YAML: the character U+{error.character:04X} is not allowed"
        raise RuleError(file, len(_LINE_END.split(before)), cause) from None
    except (RecursionError, OverflowError):
        raise RuleError(file, None, _TOO_MUCH) from None
    except (ValueError, TypeError) as error:
        raise RuleError(file, None, f"not valid YAML: {error}") from None


def _syntax_error(file: Path, text: str, near: int, error: MarkedYAMLError) -> RuleError:
    """A slip that is hard to see is named. The parser may stumble only a line after it."""
    lines = _LINE_END.split(text)
    for number in (near, near - 1):
        for slip, cause in _SLIPS.items():
            if 0 <= number < len(lines) and re.match(slip, lines[number]):
                return RuleError(file, number + 1, f"not valid YAML: {cause}")
    problem = " ".join(str(error.problem or error.context).split())
    return RuleError(file, min(near + 1, len(lines)), f"not valid YAML: {problem}")
