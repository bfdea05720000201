"""The command: ./run python -m agents [NAME...]"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from agents import isolation
from agents.catalog import AGENTS
from agents.install import install, version
from agents.scenes import SCENES
from agents.verdict import Verdict

_COLUMNS = ("Agent", "Version", "Protocol", "Tool", "With the addon", "Without")
_SCENE_COLUMNS = ("Scene", "Protocol", "With everything on", "With one thing off")


class CannotRun(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*AGENTS, *SCENES]))
@click.option("--keep", is_flag=True, help="Keep the logs even if every agent passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named agents and scenes, or all. Exits with 0 if all pass, and no scene passes with a feature off."""
    try:
        isolated = isolation.prefix()
        install()
    except RuntimeError as error:
        raise CannotRun(str(error)) from None
    logs = Path(tempfile.mkdtemp(prefix="toolmend-agents-")).resolve()
    chosen = dict.fromkeys(names or [*AGENTS, *SCENES])
    passed = True
    if agents := [name for name in chosen if name in AGENTS]:
        passed &= _run_agents(isolated, agents, logs)
    if scenes := [name for name in chosen if name in SCENES]:
        passed &= _run_scenes(isolated, scenes, logs)
    if keep or not passed:
        click.echo(f"The logs are in {logs}", err=True)
    else:
        shutil.rmtree(logs, ignore_errors=True)
    raise SystemExit(0 if passed else 1)


def _run_agents(isolated: list[str], names: list[str], logs: Path) -> bool:
    passed = True
    _head(_COLUMNS)
    for name in names:
        agent = AGENTS[name]
        mended, bare = (_trial(isolated, name, side, logs) for side in ("with", "without"))
        _row(f"`{name}`", version(agent.package), agent.way, f"`{agent.tool}`", str(mended), str(bare))
        passed &= mended.passed
    return passed


def _run_scenes(isolated: list[str], names: list[str], logs: Path) -> bool:
    passed = True
    _head(_SCENE_COLUMNS)
    for name in names:
        scene = SCENES[name]
        mended = _trial(isolated, name, "with", logs)
        controls = {switch: _trial(isolated, name, switch, logs) for switch in scene.switches}
        remarks = "; ".join(f"`{switch}` {verdict}" for switch, verdict in controls.items())
        _row(f"`{name}`", scene.agent.way, str(mended), remarks)
        passed &= mended.passed and not any(verdict.passed for verdict in controls.values())
    return passed


def _trial(isolated: list[str], name: str, side: str, logs: Path) -> Verdict:
    folder = logs / f"{name}-{side}"
    folder.mkdir()
    command = [*isolated, sys.executable, "-m", "agents.trial", name, side, str(folder)]
    with (folder / "upstream.log").open("wb") as log:
        child = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, stderr=log)
    if child.returncode:
        raise CannotRun(f"The run of {name} ({side}) broke down; see {log.name}")
    return Verdict(**json.loads(child.stdout))


def _head(columns: tuple[str, ...]) -> None:
    click.echo()
    _row(*columns)
    _row(*["---"] * len(columns))


def _row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
