"""Notice a model that makes the same calls over and over, and gets the same results. It may be polling, so this is
only reported.
"""

from toolmend.report import Kind, Report, tool_name
from toolmend.wire.history import History, Item

REPEATS = 4
_LONGEST_CYCLE = 4


def note_loop(history: History, calls: list[Item], answers: dict[Item, Item], report: Report) -> None:
    """Warn if the conversation ends with a call, or a short cycle of calls, that has been repeated."""
    if len(calls) < REPEATS or (history.items[-1].kind == "text" and history.items[-2].kind != "result"):
        return
    latest = calls[-REPEATS * _LONGEST_CYCLE :]
    steps = [
        (call.name, call.arguments and call.arguments.get(), call in answers and history.content(answers[call]))
        for call in latest
    ]
    for length in range(1, _LONGEST_CYCLE + 1):
        if steps[-REPEATS * length :] == steps[-length:] * REPEATS:
            names = ", ".join(sorted({tool_name(call.name) for call in latest[-length:]}))
            report.warn(f"the model has called {names} {REPEATS} times or more with the same result", Kind.LOOP)
            return
