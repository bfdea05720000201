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
from agents.verdict import Verdict

_COLUMNS = ("Agent", "Version", "Protocol", "Tool", "With the addon", "Without")


class CannotRun(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(AGENTS)))
@click.option("--keep", is_flag=True, help="Keep the logs even if every agent passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named agents, or all, with and without the addon. Exits with 0 if all pass with it."""
    try:
        isolated = isolation.prefix()
        install()
    except RuntimeError as error:
        raise CannotRun(str(error)) from None
    logs = Path(tempfile.mkdtemp(prefix="toolmend-agents-")).resolve()
    passed = True
    _row(*_COLUMNS)
    _row(*["---"] * len(_COLUMNS))
    for name in dict.fromkeys(names or AGENTS):
        agent = AGENTS[name]
        mended, bare = (_trial(isolated, name, side, logs) for side in ("with", "without"))
        _row(f"`{name}`", version(agent.package), agent.way, f"`{agent.tool}`", str(mended), str(bare))
        passed &= mended.passed
    if keep or not passed:
        click.echo(f"The logs are in {logs}", err=True)
    else:
        shutil.rmtree(logs, ignore_errors=True)
    raise SystemExit(0 if passed else 1)


def _trial(isolated: list[str], name: str, side: str, logs: Path) -> Verdict:
    folder = logs / f"{name}-{side}"
    folder.mkdir()
    command = [*isolated, sys.executable, "-m", "agents.trial", name, side, str(folder)]
    with (folder / "upstream.log").open("wb") as log:
        child = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, stderr=log)
    if child.returncode:
        raise CannotRun(f"The run of {name} {side} the addon broke down; see {log.name}")
    return Verdict(**json.loads(child.stdout))


def _row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
