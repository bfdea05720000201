"""The command: ./run python -m agents.frameworks [NAME...]"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import click

from agents import isolation
from agents.frameworks import next_day
from agents.frameworks.catalog import FRAMEWORKS
from agents.frameworks.install import install, version
from agents.verdict import Verdict

_SCENES = [*FRAMEWORKS, next_day.NAME]
_COLUMNS = ("Scene", "Version", "Upstream", "With toolmend", "Without")
# Any other failure without toolmend would show a fault of the scene, not the need for a repair.
_UNMENDED = Verdict(False, "printed the call as text")


class CannotRun(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_SCENES))
@click.option("--keep", is_flag=True, help="Keep the logs even if every scene passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named scenes, or all. Exits with 0 if each passes with toolmend, and no loop does without it."""
    try:
        isolated = isolation.prefix()
        install()
    except RuntimeError as error:
        raise CannotRun(str(error)) from None
    logs = Path(tempfile.mkdtemp(prefix="toolmend-frameworks-")).resolve()
    _row(*_COLUMNS)
    _row(*["---"] * len(_COLUMNS))
    results = [_scene(isolated, name, logs) for name in dict.fromkeys(names or _SCENES)]
    if keep or not all(results):
        click.echo(f"The logs are in {logs}", err=True)
    else:
        shutil.rmtree(logs, ignore_errors=True)
    raise SystemExit(0 if all(results) else 1)


def _scene(isolated: list[str], name: str, logs: Path) -> bool:
    mended = _trial(isolated, name, "with", logs)
    if name == next_day.NAME:
        _row(f"`{name}`", version("langchain"), "A recording", str(mended), "")
        return mended.passed
    framework = FRAMEWORKS[name]
    bare = _trial(isolated, name, "without", logs)
    _row(f"`{name}`", version(framework.package), framework.protocol.title, str(mended), str(bare))
    return mended.passed and bare == _UNMENDED


def _trial(isolated: list[str], name: str, side: str, logs: Path) -> Verdict:
    folder = logs / f"{name}-{side}"
    folder.mkdir()
    command = [*isolated, sys.executable, "-m", "agents.frameworks.trial", name, side, str(folder)]
    with (folder / "upstream.log").open("wb") as log:
        child = subprocess.run(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE, stderr=log)
    if child.returncode:
        raise CannotRun(f"The run of {name} {side} toolmend broke down; see {log.name}")
    return Verdict(**json.loads(child.stdout))


def _row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")


if __name__ == "__main__":
    main()
