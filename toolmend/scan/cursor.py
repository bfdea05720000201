"""The text read so far, and the two ways in which reading can stop short."""

import re
from dataclasses import dataclass, field
from functools import lru_cache

from toolmend.rules.template import Template
from toolmend.scan.tool_names import ToolNames

LOOKBEHIND = 64
CUT_OFF = "it is cut off"
NEVER = re.compile("(?!)")  # As a wake: wait for the end of the reply.

_SPACE = re.compile(r"\s*")
_LINE_START = re.compile(r"\n[ \t]*\Z")


class NeedMore(Exception):
    """The text ends before the answer is known.

    Reading again is pointless until text arrives in which `wake` is found (any text, if it is None). With
    `since`, a match may begin as early as that, and be cut across pieces. Whatever the outcome, scanning will not
    resume before `safe`.
    """

    def __init__(self, safe: int = 0, wake: re.Pattern[str] | None = None, since: int | None = None) -> None:
        self.safe = safe
        self.wake = wake
        self.since = since


@lru_cache(maxsize=256)
def any_of(characters: str) -> re.Pattern[str]:
    return re.compile(f"[{re.escape(characters)}]")


@lru_cache(maxsize=256)
def first_of(*templates: Template) -> re.Pattern[str]:
    """Finds a character with which one of `templates` can start."""
    return any_of("".join(head[0] for each in templates for head in each.heads) or "\0")


class Unreadable(Exception):
    """A syntax error, or the end of a finished text inside a value.

    `in_string` says that a quote which was not escaped seems to have ended a string early.
    """

    def __init__(self, at: int, reason: str, *, in_string: bool = False) -> None:
        super().__init__(reason)
        self.at = at
        self.reason = reason
        self.in_string = in_string


@dataclass
class Cursor:
    """`final` says that no more text will come. `furthest` follows how far the grammars have read."""

    text: str
    final: bool = True
    names: ToolNames = field(default_factory=ToolNames)
    depth: int = 128
    forced: str = ""  # The one tool that the reply must call, so that its arguments alone are a call.
    furthest: int = 0
    balanced_from: dict[re.Pattern[str], int] = field(default_factory=dict)  # No such end tag is loose past there.

    def ran_out(self, safe: int = 0, wake: re.Pattern[str] | None = None) -> Exception:
        self.furthest = len(self.text)
        return Unreadable(len(self.text), CUT_OFF) if self.final else NeedMore(safe, wake)

    def peek(self, at: int) -> str:
        """The character at `at`; empty at the end of a finished text."""
        if at >= len(self.text) and not self.final:
            raise NeedMore(at)
        return self.text[at : at + 1]

    def skip_space(self, at: int) -> int:
        """The position of the next visible character, or the end of a finished text."""
        at = self.span(_SPACE, at)
        self.peek(at)
        return at

    def span(self, pattern: re.Pattern[str], at: int) -> int:
        if (match := pattern.match(self.text, at)) and (at := match.end()) > self.furthest:
            self.furthest = at
        return at

    def has(self, literal: str, at: int) -> bool:
        if self.text.startswith(literal, at):
            return True
        if not self.final and len(self.text) - at < len(literal) and literal.startswith(self.text[at:]):
            raise NeedMore(at)
        return False

    def behind(self, at: int) -> str:
        return self.text[max(0, at - LOOKBEHIND) : at]

    def starts_line(self, at: int) -> bool:
        return bool(_LINE_START.search(self.behind(at)))

    def match(self, template: Template, at: int, *, any_name: bool = False) -> re.Match[str] | None:
        """The first pattern that matches at `at`. `{tool}` must be declared, unless `any_name` is set."""
        if not template.may_start(self.text, at):
            return None
        patterns = template.exact if self.final else template.partial
        for pattern in patterns:
            if not (match := pattern.match(self.text, at)):
                continue
            unfinished = not self.final and match.end() == len(self.text)
            if not any_name and (name := match.groupdict().get("tool")):
                growing = unfinished and match.end("tool") == len(self.text)
                if not (self.names.could_become(name) if growing else self.names.resolve(name)):
                    continue
            if unfinished:
                raise NeedMore(at)
            return match
        return None
