"""A `compaction_trigger`: the request for a summary, and the one `compaction` item that holds it in the reply."""

from base64 import b64decode, b64encode

from toolmend import jsonio
from toolmend.bridge.errors import Broken, Untranslatable
from toolmend.bridge.events import Allowance, ReplyTail, ReplyWriter
from toolmend.bridge.neutral import NeutralRequest, text
from toolmend.bridge.responses.reply import ResponsesWriter
from toolmend.jsonio import Json
from toolmend.wire.finish import FinishReason
from toolmend.wire.framing import Framer

_MARK = "toolmend:summary:"
_REQUEST = (
    "This conversation is about to be replaced by a summary, from which you will carry on. Write that summary now, "
    "and call no tool. Include the task and the user's instructions, what has been done and found, the names, paths "
    "and values that are still needed, and what remains to do."
)
NOTE = "[Left out, because the conversation is too long.]"


def ask_for_summary(neutral: NeutralRequest) -> None:
    neutral.say("user", [text(_REQUEST)])
    neutral.choice = "none"
    neutral.forced = ""
    neutral.settings.pop("response_format", None)


def _encode(summary: str) -> str:
    """For `encrypted_content`, which the client keeps and sends back. It is not encrypted."""
    return _MARK + b64encode(summary.encode(errors="replace")).decode()


def decode(content: str) -> str:
    if not content.startswith(_MARK):
        raise Untranslatable("A compaction item is encrypted for another provider's models. Start a new conversation.")
    try:
        return b64decode(content.removeprefix(_MARK), validate=True).decode()
    except ValueError:
        raise Untranslatable("The encrypted_content of a compaction item is damaged.") from None


class CompactionWriter(ResponsesWriter):
    def __init__(self, neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> None:
        super().__init__(neutral, allowance, framer)
        self._summary: list[str] = []

    def text(self, text: str) -> None:
        self.keep(self._summary, text)

    def thought(self, text: str, key: str = "") -> None:
        """Reasoning is no part of the summary."""

    def finish(self, tail: ReplyTail) -> None:
        """The client throws its history away for this item, so only a whole summary will do."""
        summary = "".join(self._summary).strip()
        if not summary or tail.calls or tail.reason is not FinishReason.STOP:
            raise Broken("the model did not write a whole summary of the conversation")
        self._add_whole({"id": f"cmp_{self.id}", "type": "compaction", "encrypted_content": _encode(summary)})
        super().finish(tail)


def writer_for(neutral: NeutralRequest, allowance: Allowance, framer: Framer) -> ReplyWriter:
    if _asks_for_summary(neutral.document):
        return CompactionWriter(neutral, allowance, framer)
    return ResponsesWriter(neutral, allowance, framer)


def _asks_for_summary(document: Json) -> bool:
    return any(item.get("type") == "compaction_trigger" for item in jsonio.objects(document.get("input")))


def shortened(document: Json) -> Json | None:
    """The request with half the text of its results and of the model's messages, the longest of which become notes.

    A client asks for a summary when its conversation is too long, so that may not fit. None if it asks for no summary,
    or has no such text left.
    """
    if not _asks_for_summary(document):
        return None
    items = jsonio.objects(document.get("input"))
    savings = [len(jsonio.text(item)) - len(jsonio.text(_as_note(item))) for item in items]
    wanted = sum(each for each in savings if each > 0) / 2
    if not wanted:
        return None
    for at in sorted(range(len(items)), key=lambda at: -savings[at]):
        items[at] = _as_note(items[at])
        wanted -= savings[at]
        if wanted <= 0:
            break
    return document | {"input": items}


def _as_note(item: Json) -> Json:
    """Instructions, calls and earlier summaries stay as they are."""
    if item.get("type") in ("function_call_output", "custom_tool_call_output"):
        return item | {"output": NOTE}
    if item.get("role") == "assistant":
        return item | {"content": NOTE}
    return item
