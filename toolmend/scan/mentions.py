"""Made or shown: whether a model makes the call that it wrote, or only quotes, offers or explains it.

The first row that fits decides. No row looks at the words of any language.

       the call                                                              is       decided by
    1  stands in a container, or in a sentence that goes on after it         text     `judge`
    2  equals a call in a tool result,                                       text     the request's side
       or one in the user's message, and the reply has prose too             text     `groups.py`
    3  is followed by nothing but other calls with their lead-ins,           lifted   `why_shown`
       or by an invented result or turn
    4  is followed by prose that ends the reply with a question              text     `why_shown`
    5  is introduced, and prose ends the reply                               text     `why_shown`
    6  is any other                                                          lifted

Row 1 is known soon after the call. The rest need the end of the reply, which is also where an invented result or turn
starts. Rows 3 to 6 give one verdict for all of a reply's calls: half of what was offered must not run.
"""

from dataclasses import dataclass

from toolmend.scan import sentences
from toolmend.scan.containers import MENTION, PrecedingText, line_container, paired_container
from toolmend.scan.cursor import Cursor

QUOTES_THE_USER = "it also stands in the user's message, so the model is quoting"
RUNS_ON_BELOW = "a sentence seems to go on past a call, into the next line"
ASKS = "the reply ends with a question, so its calls are only offered"
EXPLAINS = "a call is introduced and prose follows, so the reply's calls are only shown"


@dataclass(frozen=True)
class Verdict:
    """`reason` says why the calls are a mention. `provisional` says that more text could have shown them to be one."""

    reason: str = ""
    provisional: bool = False


def judge(before: PrecedingText, cursor: Cursor, end: int, next_line: str = "") -> Verdict:
    """Row 1, for the calls that end at `end`. `next_line` is the prose below them. Raises NeedMore."""
    if container := line_container(before, cursor, end):
        return Verdict(f"it stands in {container}")
    if sentences.goes_on(before.prose, cursor, end) or _shares_a_sentence_with_a_mention(before.prose):
        return Verdict("it is mentioned in mid-sentence")
    if sentences.goes_on_below(before.prose, next_line):
        return Verdict(RUNS_ON_BELOW)
    if container := paired_container(before, cursor, end):
        return Verdict(f"it stands in {container}")
    may_go_on = sentences.runs_in(sentences.last_line(before.prose)) and cursor.skip_space(end) == len(cursor.text)
    return Verdict(provisional=bool(before.unclosed) or may_go_on)


def why_shown(*, introduced: bool, closing_prose: str) -> str:
    """Rows 3 to 6. `closing_prose` follows the last call, and `introduced` says that any of the calls is."""
    if not sentences.has_words(closing_prose):
        return ""
    if sentences.ends_with_question(closing_prose):
        return ASKS
    if introduced:
        return EXPLAINS
    return ""


def _shares_a_sentence_with_a_mention(prose: str) -> bool:
    """As the second call does in "neither CALL nor CALL"."""
    _, mention, since = prose.rpartition(MENTION)
    if not mention or sentences.SENTENCE_END.search(since):
        return False
    if "\n" in since.rstrip():
        return False
    return "\n" not in since or not since.rstrip().endswith((":", "："))
