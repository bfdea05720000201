"""Where sentences start and end, judged by punctuation and layout, and never by the words of one language."""

import re
import unicodedata

from toolmend.scan.cursor import Cursor

_QUESTION_MARKS = "?？﹖؟⸮\u037e፧᥅꘏꛷⳺‽⁇⁈⁉❓❔"
_FULL_STOPS = "。｡．！।॥։۔።။។៕།᠃᙮"  # No space need follow these.
_COLONS = (":", "：", "﹕", "՝", "፦", "៖")

# A mark inside a word, as in a.txt or a URL, ends no sentence, and nor does that of a numbered item.
SENTENCE_END = re.compile(rf"(?:[?!…]|(?<!\n\d)\.)(?![A-Za-z0-9])|(?!\?)[{_QUESTION_MARKS}{_FULL_STOPS}]")
_ENDED = re.compile(rf"""(?:{SENTENCE_END.pattern})[*_"'”“’»«」』)）]{{0,3}}\Z|>\Z""")
_ABBREVIATION = re.compile(r"(?<!\w)\w\.\w\.\Z")
_EMOJI = re.compile(r"[\s\u200d\ufe0f\u2600-\u2752\U0001f300-\U0001faff]")
_GREEK_QUESTION = re.compile(r"([\u0370-\u03ff\u1f00-\u1fff][^;\n]{0,80});")  # Keyboards type it as a semicolon.
_INNER_QUESTION_MARKS = ("¿", "՞")  # Spanish opens a question, and Armenian marks a word of it.

# A heading, a list's item or a line in bold.
_LABEL = re.compile(r"[ \t]*(?:#{1,6}\s|(?:[-*+•]|\d{1,3}[.)．、]|\w\))(?:\s|\Z)|(\*\*|__)[^*_]+\1\s*\Z)")
_LEAD_IN = re.compile(rf"[^<{{]{{1,60}}?[{''.join(_COLONS)}]")
_MARKUP = re.compile(r"<[^<>\n]{1,80}>|\[/?[A-Z_]{1,30}\]")
_WORD = re.compile(r"[^\W_]")
_LINE = re.compile(r"[^\n]{0,200}")
_CONTINUING = frozenset(",;)—–，；、）→=،؛")
_OPENING = tuple("(\"'“‘«「（/")
_WIDEST_CONJUNCTION = 6  # In columns, of which a Chinese character takes two.


def last_line(prose: str) -> str:
    return prose[prose.rfind("\n") + 1 :]


def line_at(cursor: Cursor, at: int) -> str:
    """The rest of the line, or enough of it to judge by. Raises NeedMore."""
    end = cursor.span(_LINE, at)
    cursor.peek(end)
    return cursor.text[at:end]


def has_words(text: str) -> bool:
    """Whether there is prose, and not only markup and punctuation."""
    return bool(_WORD.search(_MARKUP.sub("", text)))


def is_unfinished(prose: str) -> bool:
    """Whether `prose` stops in the middle of a sentence."""
    tail = _EMOJI.sub("", prose.rstrip()[-16:])
    return bool(tail) and (not _ENDED.search(tail) or bool(_ABBREVIATION.search(prose.rstrip()[-8:])))


def runs_in(prose: str) -> bool:
    """Whether the words of `prose` run into what comes next, with not even a colon between."""
    return is_unfinished(prose) and not prose.rstrip("*_ \t\r\n").endswith(_COLONS)


def introduces(prose: str) -> bool:
    """Whether `prose` ends with a colon, a label, a heading, a list's item or an unfinished sentence."""
    return is_unfinished(prose) or _ends_with_label(prose)


def _ends_with_label(prose: str) -> bool:
    return bool(_LABEL.match(last_line(prose.rstrip())))


def ends_with_question(prose: str) -> bool:
    """Whether its last sentence asks. What trails it with no end of its own, such as "(yes/no)", is part of it."""
    prose = _GREEK_QUESTION.sub(r"\1?", prose)
    ends = list(SENTENCE_END.finditer(prose))
    if ends and ends[-1][0] in _QUESTION_MARKS:
        return True
    start = ends[-2].end() if len(ends) > 1 else 0
    return any(mark in prose[start:] for mark in _INNER_QUESTION_MARKS)


def goes_on(before: str, cursor: Cursor, end: int) -> bool:
    """Whether the sentence in which `end` lies goes on in the same line. `before` is its start. Raises NeedMore."""
    following = cursor.skip_space(end)
    char = cursor.peek(following)
    if not char or "\n" in cursor.text[end:following]:
        return False
    if char in _CONTINUING:
        return True
    line = last_line(before)
    if not is_unfinished(line):
        # Only a capital tells "CALL Stand by." from "CALL is wrong.", so without one it is in doubt.
        return following > end and char.isalpha() and not char.isupper()
    if char.isalnum() and not runs_in(line):
        return not _LEAD_IN.match(line_at(cursor, following))
    return char not in "[{" and unicodedata.category(char)[0] in "LNP"


def goes_on_below(before: str, next_line: str) -> bool:
    """Whether a sentence that `before` leaves open goes on in `next_line`, and no other call's lead-in starts there."""
    if is_unfinished(before) and _is_conjunction(next_line):
        return True
    # Who ends this sentence with a mark would have ended the one before with one too.
    words = re.split(r"[<{]", next_line)[0]
    return runs_in(before) and not _ends_with_label(before) and bool(SENTENCE_END.search(words))


def _is_conjunction(text: str) -> bool:
    """Whether it is one short word with no punctuation, as "or" is in any language."""
    word = text.strip()
    if not 0 < len(word) <= _WIDEST_CONJUNCTION or any(unicodedata.category(char)[0] not in "LM" for char in word):
        return False
    return len(word) + sum(unicodedata.east_asian_width(char) == "W" for char in word) <= _WIDEST_CONJUNCTION


def opens_sentence(cursor: Cursor, end: int) -> bool:
    """Whether nothing speaks against a new sentence after `end`: a line break, a capital or markup comes next."""
    following = cursor.skip_space(end)
    char = cursor.peek(following)
    if not char or "\n" in cursor.text[end:following]:
        return True
    return char.isupper() or not (char.isalnum() or char in _CONTINUING or char in ".!?:：。('’-/")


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
        return in_sentence and not opens_sentence(cursor, end)
    return in_sentence or (cursor.peek(end) == " " and cursor.peek(end + 1).islower())
