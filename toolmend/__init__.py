"""Make tool calling work between any LLM client and any model.

The proxy is `mitmdump -s addon.py`. `Mender` makes the same repairs without one.
"""

from toolmend.calls import Call, Tool
from toolmend.mend.exchange import Exchange
from toolmend.mend.explain import MendedText
from toolmend.mend.mender import Mender
from toolmend.mend.reply import ReplyStream
from toolmend.report import Repair, Report
from toolmend.rules.source import RuleError

__all__ = ["Call", "Exchange", "MendedText", "Mender", "Repair", "ReplyStream", "Report", "RuleError", "Tool"]
