"""Notice a call in a form that no dialect describes, so that the report can say how to add one."""

import re

from toolmend.mend.plan import Plan
from toolmend.scan.scanner import Scanner

_MOST_SEARCHED = 16_000
_MOST_TRIES = 200
_REACH = 300
# A tag, a special token or a shouted label, and the rest of its line.
_MARKUP = re.compile(r"(?:<[\w|｜]|\[[A-Z_]{4}|%%|@@|[A-Z]{4}:)[^\n]{0,80}")
_WORD = re.compile(r"[\w.-]+")


def unknown_markup(plan: Plan, scanner: Scanner, text: str) -> tuple[str, int] | None:
    """The declared tool that stands in markup with one of its parameters after it, and where."""
    skipped = [*((start, end) for start, end, _ in scanner.quoted), *scanner.reasoning]
    for _, markup in zip(range(_MOST_TRIES), _MARKUP.finditer(text, 0, _MOST_SEARCHED), strict=False):
        for word in _WORD.finditer(text, markup.start(), markup.end()):
            keys = "|".join(map(re.escape, plan.names.parameters(word[0])))
            given = keys and re.search(rf"""\b(?:{keys})["']? ?[=:>]""", text[word.end() : word.end() + _REACH])
            if given and not any(start <= word.start() < end for start, end in skipped):
                return word[0], markup.start()
    return None
