"""The finish reasons of generateContent."""

from toolmend.wire.finish import FinishNames, FinishReason

_FILTERS = ("SAFETY", "RECITATION", "LANGUAGE", "BLOCKLIST", "PROHIBITED_CONTENT", "SPII", "MODEL_ARMOR")

UNFINISHED = (None, "", "FINISH_REASON_UNSPECIFIED")
FINISH_NAMES = FinishNames(
    {
        FinishReason.STOP: ("STOP",),
        FinishReason.LENGTH: ("MAX_TOKENS", "CONTINUATION"),
        FinishReason.CONTENT_FILTER: (*_FILTERS, *(f"IMAGE_{each}" for each in _FILTERS), "ESCALATION"),
    }
)
