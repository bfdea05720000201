"""Judge a run by what the upstream received and what the agent printed."""

import json
from dataclasses import dataclass

from agents.upstream import CLOSING_WORDS, Upstream


@dataclass(frozen=True)
class Verdict:
    passed: bool
    remark: str = ""

    def __str__(self) -> str:
        return ("pass" if self.passed else "fail") + (f": {self.remark}" if self.remark else "")


def judge(upstream: Upstream, tool: str, token: str, status: int | None, output: str) -> Verdict:
    """`status` is the agent's exit status, or None if it ran out of time."""
    results = [
        json.dumps(content)
        for request in upstream.requests
        for name, content in upstream.protocol.results(request)
        if name == tool
    ]
    printed_call = upstream.call in output
    faults = [
        (status is None, "ran out of time"),
        (status != 0, f"exit status {status}"),
        (not upstream.requests, "sent no request"),
        (not results and printed_call, "printed the call as text"),
        (not results, "sent no result"),
        (not any(token in each for each in results), "the result lacks the token"),
        (printed_call, "ran the call, but printed it too"),
        (CLOSING_WORDS not in output, "did not print the last reply"),
        (upstream.upgrades > 0, "a WebSocket upgrade reached the upstream"),
    ]
    return next((Verdict(False, remark) for found, remark in faults if found), Verdict(True))
