"""A summary that stands for the earlier part of a conversation."""

from base64 import b64decode, b64encode

from toolmend.bridge.errors import Untranslatable
from toolmend.bridge.neutral import NeutralRequest, text

_MARK = "toolmend:summary:"
_REQUEST = (
    "This conversation is about to be replaced by a summary, from which you will carry on. Write that summary now, "
    "and call no tool. Include the task and the user's instructions, what has been done and found, the names, paths "
    "and values that are still needed, and what remains to do."
)


def ask_for_summary(neutral: NeutralRequest) -> None:
    neutral.say("user", [text(_REQUEST)])
    neutral.choice = "none"
    neutral.forced = ""
    neutral.settings.pop("response_format", None)


def add_summary(summary: str, neutral: NeutralRequest) -> None:
    neutral.say("user", [text(f"[Summary of the conversation so far]\n{summary}")])


def encode(summary: str) -> str:
    """For `encrypted_content`, which the client keeps and sends back. It is not encrypted."""
    return _MARK + b64encode(summary.encode(errors="replace")).decode()


def decode(content: str) -> str:
    if not content.startswith(_MARK):
        raise Untranslatable("A compaction item is encrypted for another provider's models. Start a new conversation.")
    try:
        return b64decode(content.removeprefix(_MARK), validate=True).decode()
    except ValueError:
        raise Untranslatable("The encrypted_content of a compaction item is damaged.") from None
