"""The scanner's cost in process, with every dialect on: python -m bench.scanner

Each figure is the least CPU time of several runs. It includes making the scanner, and for a stream, asking after each
delta what may go out.
"""

import json
import re
import time
from collections.abc import Callable
from functools import partial

from toolmend.calls import Tool, ToolConfig
from toolmend.mend.plan import Plan
from toolmend.mend.reply.lifting import reply_scanner
from toolmend.rules.loader import FALLBACK, load_rules

PROSE = """\
I looked into why the nightly job fails, and the cause is simpler than it seemed. The worker reads its settings once,
when it starts, so a change to the schedule isn't noticed until someone restarts it. That also explains the report
from last week: the list of tasks was right, but the function that sorts them still used the old time zone.

There are two ways to fix this (neither needs a migration). We could read the file again before each run, which costs
a few milliseconds, or we could ask the team to restart the service after every edit. I'd choose the first, because
it's "boring" and a person can't forget it. Let me know if you want me to write the change and update the tests.

"""
MARKDOWN = """\
## What I found

The failure comes from `load_settings()` in `worker/config.py`, which runs once at start-up. After that, nothing reads
`schedule.toml` again, so the **new time zone** is ignored until the process restarts. The
[guide to deployment](https://docs.example/deploy) doesn't mention this.

1. Move the call into `Worker.run`, so that each run sees the current file.
2. Keep the last good settings if the file can't be parsed, and log a warning.
3. Add a test that edits the file between two runs.

```python
def run(self) -> None:
    settings = load_settings(self.path) or self.settings
    for task in sorted(self.tasks, key=lambda each: each.due(settings.zone)):
        self.results[task.name] = {"started": now(), "ok": task.start()}
```

> Reading the file takes about 2 ms, which is nothing next to the job itself.

With that change the `--reload` flag has no purpose, and you can remove it in a later release. I haven't touched the
search index or the code that sends mail, since neither depends on the schedule. Run `pytest -k worker` to check it.

"""
CODE_ON_EACH_LINE = "A build reads each module once, notes `what it imports` and moves on.\n"
TEXTS = (PROSE, MARKDOWN, CODE_ON_EACH_LINE)

_VERBS = "read write list search run get create update delete send find check open close add remove set show edit move"
_NOUNS = (
    "file task issue user page table branch event note mail job test report item link image tag team key log "
    "comment folder message record setting"
)
# The worst case: besides the usual verbs, every longer word of the texts begins some tool's name.
_FIRST_WORDS = list(dict.fromkeys([*_VERBS.split(), *re.findall(r"[a-z]{4,}", PROSE + MARKDOWN)]))
_NAMES = [f"{first}_{noun}" for noun in _NOUNS.split() for first in _FIRST_WORDS]
_SCHEMA = {"type": "object", "properties": {"text": {"type": "string"}}}
_RUNS = 9


def least_seconds(work: Callable[[], object], runs: int = _RUNS) -> float:
    """The first run fills the caches, so it is never the least."""
    times = []
    for _ in range(runs):
        start = time.process_time()
        work()
        times.append(time.process_time() - start)
    return min(times)


def pieces(text: str, size: int = 4) -> list[str]:
    return [text[at : at + size] for at in range(0, len(text), size)]


def repeated(text: str, length: int) -> str:
    return text * max(1, round(length / len(text)))


def stream(plan: Plan, deltas: list[str], calls: int = 0) -> None:
    scanner = reply_scanner(plan, streaming=True)
    settled = 0
    for delta in deltas:
        scanner.feed(delta)
        settled = scanner.settled
    scanner.flush()
    if len(scanner.edits.lifted) != calls or (not calls and scanner.length - settled > 20):
        raise RuntimeError("the scanner misread the text, so its cost means nothing")


def whole(plan: Plan, text: str, times: int = 1) -> None:
    for _ in range(times):
        scanner = reply_scanner(plan, streaming=False)
        scanner.feed(text)
        scanner.flush()


def rows() -> list[tuple[str, str, str, bool]]:
    """What was measured, the figure, the target, and whether it holds. Of the texts, the worst counts."""
    rules = load_rules().provider(FALLBACK).rules()
    costs = []
    speeds = []
    for count in (5, 500):
        plan = Plan(rules, ToolConfig(tuple(Tool(name, _SCHEMA) for name in _NAMES[:count])))
        for text in TEXTS:
            deltas = pieces(repeated(text, 20_000))
            long = repeated(text, 1_000_000)
            costs.append(least_seconds(partial(stream, plan, deltas)) / len(deltas) * 1e6)
            speeds.append(len(long.encode()) / least_seconds(partial(whole, plan, long)) / 1e6)
    found = [
        ("Delta of text", f"{max(costs):.1f} µs", "≤5 µs", max(costs) <= 5),
        ("Whole text", f"{min(speeds):.0f} MB/s", "≥50 MB/s", min(speeds) >= 50),
    ]
    cost = least_seconds(partial(whole, plan, CODE_ON_EACH_LINE * 16, 100)) * 1e4
    found.append(("Whole reply of 1.1 KB", f"{cost:.0f} µs", "≤100 µs", cost <= 100))
    content = '<li class="task"><a href="/jobs/7">The <b>nightly</b> job</a> failed.</li>\n' * 27
    calls = {
        "JSON": f"<tool_call>{json.dumps({'name': 'write_file', 'arguments': {'text': content}})}</tool_call>",
        "tags": f"<tool_call><function=write_file><parameter=text>\n{content}</parameter></function></tool_call>",
    }
    for kind, text in calls.items():
        deltas = pieces(text)
        cost = least_seconds(partial(stream, plan, deltas, 1)) / len(deltas) * 1e6
        found.append((f"Delta of a call in {kind}", f"{cost:.1f} µs", "≤10 µs", cost <= 10))
    return found


def show(found: list[tuple[str, str, str, bool]]) -> None:
    for what, figure, target, holds in found:
        print(f"{what:58} {figure:>10}  {target}{'' if holds else '  MISSED'}")


if __name__ == "__main__":
    show(rows())
