"""The finish reasons of generateContent."""

from toolmend.wire.finish import Finish, FinishReasons

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")

UNFINISHED = (None, "", "FINISH_REASON_UNSPECIFIED")
FINISH_REASONS = FinishReasons(
    {
        Finish.STOP: ("STOP",),
        Finish.LENGTH: ("MAX_TOKENS", "CONTINUATION"),
        Finish.CONTENT_FILTER: (*_FILTERS, *(f"IMAGE_{each}" for each in _FILTERS), "ESCALATION"),
    }
)
