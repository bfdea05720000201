"""A project records an agent whose prompt has the date, and replays it a day later with its upstream stopped."""

import re
from datetime import date, timedelta
from pathlib import Path

from agents.frameworks.upstream import TurnUpstream
from agents.frameworks.workspace import Workspace
from agents.protocols import CHAT
from agents.verdict import Verdict

NAME = "next-day"
PROJECT = Path(__file__).with_name("project")

# These time zones are 24 hours apart, so the project's own clock gives the next date.
_TODAY = "WEST+12"
_TOMORROW = "EAST-12"
_DATE_IN_PROMPT = re.compile(r"Today is (\d{4}-\d\d-\d\d)")


def record_and_replay(folder: Path) -> Verdict:
    workspace = Workspace(PROJECT, folder)
    upstream = TurnUpstream(CHAT)
    with upstream.running() as url:
        recording = workspace.run("record", ["pytest", "--toolmend-record"], url, TZ=_TODAY)
    if recording.status != 0 or not upstream.requests:
        return Verdict(False, "the test was not recorded")
    if workspace.run("replay", ["pytest"], url, TZ=_TOMORROW).status != 0:
        return Verdict(False, "the replay failed")

    miss = workspace.run("miss", ["pytest", "--override-ini=toolmend_ignore=", "--tb=line"], url, TZ=_TOMORROW)
    if miss.status != 1:
        return Verdict(False, "the test did not fail without toolmend_ignore")
    (recorded,) = _dates(upstream.requests[0]["messages"][0]["content"])
    if not {recorded, recorded + timedelta(days=1)} <= _dates(miss.output):
        return Verdict(False, "the miss did not show both dates")
    return Verdict(True)


def _dates(text: str) -> set[date]:
    return {date.fromisoformat(each) for each in _DATE_IN_PROMPT.findall(text)}
