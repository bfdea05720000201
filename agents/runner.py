"""What the commands for agents and for frameworks share: isolated trials, their logs, and the table of verdicts."""

import json
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn

import click

from agents import isolation
from agents.verdict import Verdict


class CannotRun(click.ClickException):
    exit_code = 2


class Runner:
    """`module` is the program that runs one trial. Making a runner installs what it needs."""

    def __init__(self, module: str, install: Callable[[], None]) -> None:
        try:
            self._command = [*isolation.prefix(), sys.executable, "-m", module]
            install()
        except RuntimeError as error:
            raise CannotRun(str(error)) from None
        self._logs = Path(tempfile.mkdtemp(prefix="toolmend-agents-")).resolve()

    def trial(self, name: str, side: str) -> Verdict:
        folder = self._logs / f"{name}-{side}"
        folder.mkdir()
        command = [*self._command, name, side, str(folder)]
        with (folder / "upstream.log").open("wb") as log:
            child = subprocess.run(command, cwd=Path(__file__).parents[1], stdout=subprocess.PIPE, stderr=log)
        if child.returncode:
            raise CannotRun(f"The run of {name} ({side}) broke down; see {log.name}")
        return Verdict(**json.loads(child.stdout))

    def exit(self, *, passed: bool, keep_logs: bool) -> NoReturn:
        if keep_logs or not passed:
            click.echo(f"The logs are in {self._logs}", err=True)
        else:
            shutil.rmtree(self._logs, ignore_errors=True)
        raise SystemExit(0 if passed else 1)


def print_head(columns: tuple[str, ...]) -> None:
    click.echo()
    print_row(*columns)
    print_row(*["---"] * len(columns))


def print_row(*cells: str) -> None:
    click.echo(f"| {' | '.join(cells)} |")
