"""One YAML file, read so that any value can be traced to its line."""

import codecs
import difflib
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError
from ruamel.yaml.scalarbool import ScalarBoolean

from toolmend.rules.quick_yaml import Unsure, parse

type Steps = Sequence[str | int]

LARGEST_FILE = 1 << 20
MOST_VALUES = 50_000
_TOO_MUCH = f"nested too deeply, or more than {MOST_VALUES} values"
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
        self.file, self.line, self.cause = file, line, cause


def suggestion(word: object, valid: Iterable[object]) -> str:
    """The end of a message about an unknown word: the nearest valid one, or else all of them."""
    words = sorted({str(each) for each in valid})
    nearest = difflib.get_close_matches(str(word).lower(), words, n=1, cutoff=0.5)
    return f"; did you mean '{nearest[0]}'?" if nearest else f"; expected one of: {', '.join(words)}"


@dataclass(frozen=True, eq=False)
class Source:
    file: Path
    data: Any
    _text: str

    @classmethod
    def read(cls, file: Path) -> "Source":
        text = _text(file)
        try:
            return cls(file, parse(text, MOST_VALUES), text)
        except Unsure:
            return cls(file, _load(file, text)[0], text)
        except OverflowError:
            raise RuleError(file, None, _TOO_MUCH) from None

    def error(self, steps: Steps, cause: str) -> RuleError:
        """An error at the value that `steps` lead to, or as near to it as they get."""
        node, line = _load(self.file, self._text)[1], 0
        for step in steps:
            try:
                line = (node.lc.item(step) if isinstance(step, int) else node.lc.key(step))[0]
                node = node[step]
            except (AttributeError, LookupError, TypeError):
                break
        return RuleError(self.file, line + 1, cause)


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


def _load(file: Path, text: str) -> tuple[Any, Any]:
    """The values, and the same with their lines."""
    try:
        marked = YAML(typ="rt").load(text)
        return _plain(marked, iter(range(MOST_VALUES))), marked
    except YAMLError as error:
        mark = getattr(error, "problem_mark", None) or getattr(error, "context_mark", None)
        problem = " ".join(str(getattr(error, "problem", None) or error).split())
        line, problem = _pasted_in(text, mark.line if mark else 0) or (mark and mark.line + 1, problem)
        raise RuleError(file, line, f"not valid YAML: {problem}") from None
    except (RecursionError, OverflowError):
        raise RuleError(file, None, _TOO_MUCH) from None
    except (ValueError, TypeError) as error:
        raise RuleError(file, None, f"not valid YAML: {error}") from None


def _pasted_in(text: str, near: int) -> tuple[int, str] | None:
    """The line and name of a slip that is hard to see. The parser may stumble only a line after it."""
    lines = _LINE_END.split(text)
    for number in (near, near - 1):
        for slip, cause in _SLIPS.items():
            if 0 <= number < len(lines) and re.match(slip, lines[number]):
                return number + 1, cause
    return None


def _plain(node: Any, budget: Iterator[int]) -> Any:
    """Built-in types only. The budget stops aliases that multiply."""
    if next(budget, None) is None:
        raise OverflowError
    if isinstance(node, dict):
        return {str(key): _plain(value, budget) for key, value in node.items()}
    if isinstance(node, list):
        return [_plain(each, budget) for each in node]
    if isinstance(node, ScalarBoolean):
        return bool(node)
    return next((kind(node) for kind in (bool, int, float, str) if isinstance(node, kind)), node and str(node))
