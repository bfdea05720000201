"""Judge a run by what the upstream received and what the agent printed."""

import json
from collections.abc import Sequence
from dataclasses import dataclass

from agents.upstream import CLOSING_WORDS, Upstream


@dataclass(frozen=True)
class Verdict:
    passed: bool
    remark: str = ""

    def __str__(self) -> str:
        return ("pass" if self.passed else "fail") + (f": {self.remark}" if self.remark else "")


def judge(
    upstream: Upstream, tool: str, token: str, status: int | None, output: str, earlier: Sequence[str] = ()
) -> Verdict:
    """`status` is the agent's exit status, or None if it ran out of time.

    `earlier` has the token that each structured call must bring back, before the call in text.
    """
    for refusal, _ in upstream.refused:
        if refusal != upstream.planned_refusal:
            return Verdict(False, f"the upstream refused a request: {refusal}")
    by_request = [
        [json.dumps(content) for name, content in upstream.protocol.results(request) if name == tool]
        for request in upstream.requests
    ]
    results = max(reversed(by_request), key=len, default=[])
    in_order = len(results) >= len(earlier) and all(each in results[at] for at, each in enumerate(earlier))
    results = results[len(earlier) :]
    printed_call = upstream.call in output
    missed = upstream.missed()
    faults = [
        (status is None, "ran out of time"),
        (status != 0 and "idle timeout" in output, "stopped at its idle timeout"),
        (status != 0 and bool(upstream.refused), "stopped at the refusal"),
        (status != 0, f"exit status {status}"),
        (not upstream.requests, "sent no request"),
        (not in_order, "the structured calls did not get their own results"),
        (not results and printed_call, "printed the call as text"),
        (not results, "sent no result"),
        (not any(token in each for each in results), "the result lacks the token"),
        (printed_call, "ran the call, but printed it too"),
        (CLOSING_WORDS not in output, "did not print the last reply"),
        (upstream.upgrades > 0, "a WebSocket upgrade reached the upstream"),
        (missed is not None, str(missed)),
    ]
    return next((Verdict(False, remark) for found, remark in faults if found), Verdict(True))
