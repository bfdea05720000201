"""The reply to a `compaction_trigger`: one `compaction` item, which holds the summary that the model wrote."""

from toolmend import jsonio
from toolmend.bridge import compaction
from toolmend.bridge.errors import Broken
from toolmend.bridge.events import Allowance, Outcome, Thought, Writer
from toolmend.bridge.neutral import NeutralRequest
from toolmend.bridge.responses.reply import ResponsesWriter
from toolmend.jsonio import Json
from toolmend.wire.finish import Finish


class CompactionWriter(ResponsesWriter):
    def __init__(self, document: Json, neutral: NeutralRequest, allowance: Allowance) -> None:
        super().__init__(document, neutral, allowance)
        self._summary: list[str] = []

    def text(self, text: str) -> None:
        self.keep(self._summary, text)

    def thought(self, thought: Thought) -> None:
        """Reasoning is no part of the summary."""

    def finish(self, outcome: Outcome) -> None:
        """The client throws its history away for this item, so only a whole summary will do."""
        summary = "".join(self._summary).strip()
        if not summary or outcome.calls or outcome.reason is not Finish.STOP:
            raise Broken("the model did not write a whole summary of the conversation")
        self._add_whole({"id": f"cmp_{self.id}", "type": "compaction", "encrypted_content": compaction.encode(summary)})
        super().finish(outcome)


def writer_for(document: Json, neutral: NeutralRequest, allowance: Allowance) -> Writer:
    if any(item.get("type") == "compaction_trigger" for item in jsonio.objects(document.get("input"))):
        return CompactionWriter(document, neutral, allowance)
    return ResponsesWriter(document, neutral, allowance)
