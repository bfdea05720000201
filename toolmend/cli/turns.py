"""`toolmend turns`."""

import os
import shutil
import sys
from collections.abc import Iterable
from pathlib import Path

import click

from toolmend.cli.options import BadInput, load_mender
from toolmend.report import printable

_WIDTH_OFF_A_TERMINAL = 120


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--turn", "number", type=click.IntRange(1), metavar="N", help="Show this turn in full, before and after.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with whole arguments and results.")
def turns(paths: tuple[Path, ...], number: int | None, as_json: bool) -> None:
    """Show recordings as conversations, a turn to a line.

    PATHS are files or folders. Exits with 2 if one is damaged; its whole turns are still printed.
    """
    from toolmend.cli.turn_table import as_documents, table
    from toolmend.proxy.reporting.publisher import printable_json
    from toolmend.proxy.reporting.saved_turns import SavedTurns

    if number and as_json:
        raise click.UsageError("--json holds every turn in full, so it takes no --turn")
    saved = SavedTurns(paths, load_mender(None, None))
    problems = saved.problems
    count = sum(map(bool, saved.flows.values()))
    if not count and not problems:
        problems.append("no LLM exchange is recorded there")
    elif count and number and number > count:
        problems.append(f"there is no turn {number}: the last is {count}")
    if as_json:
        _print([printable_json({"conversations": as_documents(saved.conversations)})])
    elif number:
        _print(saved.in_full(number))
    else:
        _print(table(saved.conversations, shutil.get_terminal_size((_WIDTH_OFF_A_TERMINAL, 0)).columns))
    for problem in problems:
        BadInput(printable(problem)).show()
    if problems:
        raise SystemExit(BadInput.exit_code)


def open_in_mitmweb(paths: tuple[Path, ...]) -> None:
    """For `toolmend show --web`."""
    from toolmend.proxy.launch.web import browse
    from toolmend.proxy.reporting.saved_turns import SavedTurns

    saved = SavedTurns(paths, load_mender(None, None))
    for problem in saved.problems:
        BadInput(printable(problem)).show()
    if saved.flows:
        browse(saved.flows)
    if saved.problems:
        raise SystemExit(BadInput.exit_code)


def _print(lines: Iterable[str]) -> None:
    encoding = sys.stdout.encoding
    has_colour = sys.stdout.isatty() and not os.environ.get("NO_COLOR")
    for line in lines:
        click.echo(line.encode(encoding, "replace").decode(encoding), color=has_colour)
