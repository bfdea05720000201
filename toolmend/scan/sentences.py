"""Where sentences start and end, judged by punctuation and letter case and never by the words of one language."""

import re

from toolmend.scan.cursor import Cursor

SENTENCE_ENDS = ".!?…。！？؟।"

_ENDED = re.compile(rf"""[{SENTENCE_ENDS}][*_"'”’»」)]{{0,3}}\Z|>\Z""")
_ABBREVIATION = re.compile(r"(?<!\w)\w\.\w\.\Z")
_CONTINUING = frozenset(",;)—–，；、）→=")
_CLOSING = frozenset(f"{SENTENCE_ENDS}:：-/")
_MARKS_BEFORE_A_WORD = re.compile(r"""[*_"“`]{0,2}""")
_OPENING = tuple("(\"'“‘«「（/")


def is_unfinished(prose: str) -> bool:
    """Whether `prose` stops in the middle of a sentence."""
    tail = prose.rstrip()[-8:]
    return bool(tail) and (not _ENDED.search(tail) or bool(_ABBREVIATION.search(tail)))


def last_line(prose: str) -> str:
    return prose[prose.rfind("\n") + 1 :]


def goes_on(before: str, cursor: Cursor, end: int) -> bool:
    """Whether what follows `end` belongs to the same sentence as what stands there. `before` is the prose before it."""
    following = cursor.skip_space(end)
    gap = cursor.text[end:following]
    char = cursor.peek(following)
    if "\n" in gap:
        return char.islower() and is_unfinished(before)
    words_run_in = is_unfinished(last_line(before))
    if char in _CLOSING:
        return words_run_in
    if char.isalpha() and not char.isupper():
        return words_run_in or bool(gap)
    if char in _CONTINUING or not words_run_in:
        return char in _CONTINUING
    return char in ("(", "'", "’") or _may_continue(cursor, following)


def _may_continue(cursor: Cursor, at: int) -> bool:
    """Whether the word at `at` gives no sign of a new sentence: it is a number, lower case, or all in capitals."""
    at = cursor.span(_MARKS_BEFORE_A_WORD, at)
    first = cursor.peek(at)
    return first.isalnum() and not (first.isupper() and cursor.peek(at + 1).islower())


def is_named(cursor: Cursor, start: int, end: int, *, closer: bool = False) -> bool:
    """Whether the tag between `start` and `end` is only named in a sentence.

    A real closer may well follow unfinished words, so it is named only if the sentence also goes on.
    """
    line = last_line(cursor.behind(start))
    last = line[-1:]
    in_sentence = is_unfinished(line) and (last == " " or (last.isalpha() and last.upper() == last.lower()))
    if line.endswith(_OPENING) and cursor.peek(end) in "\"')”’»」）/" and cursor.peek(end):
        return True
    if closer:
        return in_sentence and "\n" not in cursor.text[end : cursor.skip_space(end)] and goes_on(line, cursor, end)
    return in_sentence or (cursor.peek(end) == " " and cursor.peek(end + 1).islower())
