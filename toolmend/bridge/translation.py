"""One exchange between two protocols."""

from typing import Protocol

from toolmend.bridge.errors import Untranslatable
from toolmend.jsonio import Json
from toolmend.mend.memory import Memory
from toolmend.mend.shapes import Stream
from toolmend.report import Report

__all__ = ["TranslatedReply", "Translation", "Untranslatable", "count_tokens"]


class TranslatedReply(Stream, Protocol):
    failed: bool

    def keep_alive(self) -> bytes: ...


class Translation:
    request: bytes
    streams: bool

    def __init__(
        self, client: str, upstream: str, document: Json, model: str, report: Report, *, memory: Memory, host: str
    ) -> None:
        raise Untranslatable(f"toolmend cannot translate {client} to {upstream}.")

    def reply(self, content_type: str) -> TranslatedReply:
        raise NotImplementedError


def count_tokens(document: Json) -> int:
    raise NotImplementedError
