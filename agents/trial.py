"""One run of one agent. The suite starts this module inside a new network namespace."""

import json
import os
import secrets
import sys
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import asdict
from pathlib import Path
from string import Template

from agents import gateway
from agents.catalog import AGENTS, Agent
from agents.install import PROGRAMS
from agents.isolation import raise_loopback
from agents.processes import run_and_end_all
from agents.providers import StrictUpstream, hermes
from agents.scenes import SCENES, SWITCHES, Scene
from agents.streams import Json
from agents.upstream import Upstream
from agents.verdict import Verdict, judge
from toolmend.proxy.launch.process import background

_ADDON = Path(__file__).parents[1] / "addon.py"
_PROMPT = "What does token.txt say?"


def trial(agent: Agent, folder: Path, *, addon: bool) -> Verdict:
    """Without `addon`, a gateway still translates, and only the repairs are off."""
    token, call = _secret_file(agent, folder, "token.txt")
    earlier = dict(_secret_file(agent, folder, name) for name in ("first.txt", "second.txt") if agent.provider)
    if agent.provider:
        upstream: Upstream = StrictUpstream(agent.provider, list(earlier.values()), call)
    else:
        upstream = Upstream(agent.protocol, hermes(call))
    options = ["--set=toolmend_mode=observe"] if agent.provider and not addon else []
    with upstream.running() as target, _proxy(agent, target, folder, options, addon=addon) as url:
        status = run_agent(agent, folder, url)
    return judge(upstream, agent.tool, token, status, _collect(upstream, folder), list(earlier))


def play(scene: Scene, folder: Path, options: Sequence[str]) -> Verdict:
    agent = scene.agent
    token, call = _secret_file(agent, folder, "token.txt")
    upstream = scene.upstream(agent, call, folder / "project")
    os.environ |= scene.environment
    with upstream.running() as target, _proxy(agent, target, folder, [*scene.options, *options], addon=True) as url:
        status = run_agent(agent, folder, url)
    return judge(upstream, agent.tool, token, status, _collect(upstream, folder))


def _collect(upstream: Upstream, folder: Path) -> str:
    """Save the requests, and give what the agent printed."""
    _write(folder / "requests.json", json.dumps([*upstream.requests, *upstream.refused], indent=1))
    return (folder / "agent.log").read_text(errors="replace")


def _secret_file(agent: Agent, folder: Path, name: str) -> tuple[str, Json]:
    """Write a random token to a file. Give the token, and the call that reads it."""
    token = secrets.token_hex(12)
    file = folder / "project" / name
    _write(file, f"{token}\n")
    return token, agent.reading(file)


def _proxy(
    agent: Agent, target: str, folder: Path, options: Sequence[str], *, addon: bool
) -> AbstractContextManager[str]:
    if agent.provider:
        return gateway.serving(agent.provider, target, folder, options)
    reverse = ["--mode", f"reverse:{target}", "--set", f"confdir={folder / 'mitmproxy'}"]
    return background([*reverse, *options], folder / "proxy.log", str(_ADDON) if addon else None)


def run_agent(agent: Agent, folder: Path, url: str) -> int | None:
    """Give the exit status, or None if the time ran out."""

    def fill(text: str) -> str:
        return Template(text).substitute(url=url)

    home = folder / "home"
    scratch = folder / "tmp"
    home.mkdir()
    scratch.mkdir()
    for path, content in agent.files.items():
        _write(home / path, fill(content))
    environment = {"PATH": f"{PROGRAMS}:{os.defpath}", "HOME": str(home), "TMPDIR": str(scratch)}
    environment |= {name: fill(value) for name, value in agent.environment.items()}
    program, *words = map(fill, agent.command)
    command = [str(PROGRAMS / program), *words]
    status = _run_turn(command, environment, folder, agent.seconds)
    if status and agent.resume:
        return _run_turn([*command, *agent.resume], environment, folder, agent.seconds)
    return status


def _run_turn(command: list[str], environment: dict[str, str], folder: Path, seconds: float) -> int | None:
    with (folder / "agent.log").open("ab") as log:
        return run_and_end_all([*command, _PROMPT], folder / "project", environment, log, seconds)


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)


if __name__ == "__main__":
    name, side, place = sys.argv[1:]
    raise_loopback()
    if name in SCENES:
        verdict = play(SCENES[name], Path(place), [] if side == "with" else SWITCHES[side])
    else:
        verdict = trial(AGENTS[name], Path(place), addon=side == "with")
    print(json.dumps(asdict(verdict)))
