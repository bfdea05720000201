"""One framework's conversation of two turns: the first with whole replies, the second streamed."""

import json
import re
from pathlib import Path
from string import Template

from agents.frameworks.catalog import PROGRAMS, Framework
from agents.frameworks.upstream import TOOL, TurnUpstream
from agents.frameworks.workspace import Outcome, Workspace
from agents.upstream import CLOSING_WORDS
from agents.verdict import Verdict, judge

_INTERPRETERS = {".py": "python", ".mjs": "node"}
_OUR_CLIENT = re.compile(r"toolmend\.(async_)?http_client\(\)")


def converse(framework: Framework, folder: Path, *, mended: bool) -> Verdict:
    workspace = Workspace(PROGRAMS, folder)
    program = workspace.project / framework.program
    launcher = framework.launcher
    if not mended:
        launcher = framework.bare_launcher
        program.write_text(_OUR_CLIENT.sub("None", program.read_text()))
    upstream = TurnUpstream(framework.protocol)
    with upstream.running() as url:
        words = Template(launcher).substitute(url=url).split()
        outcome = workspace.run("agent", [*words, _INTERPRETERS[program.suffix], program.name], url)
    (folder / "requests.json").write_text(json.dumps(upstream.requests, indent=1))
    return judge_turns(upstream, workspace.token, outcome)


def judge_turns(upstream: TurnUpstream, token: str, outcome: Outcome) -> Verdict:
    verdict = judge(upstream, TOOL, token, outcome.status, outcome.output)
    if not verdict.passed:
        return verdict
    if [bool(each.get("stream")) for each in upstream.requests] != [False, False, True, True]:
        return Verdict(False, "did not send two whole requests and then two streamed ones")
    results = upstream.protocol.results(upstream.requests[-1])
    if sum(token in json.dumps(content) for _, content in results) != 2:
        return Verdict(False, "the last request lacks a turn's call or result")
    if outcome.output.count(CLOSING_WORDS) != 2:
        return Verdict(False, "did not print the last reply of each turn")
    return verdict
