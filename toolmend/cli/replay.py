"""`toolmend replay`."""

from pathlib import Path
from typing import TYPE_CHECKING

import click

from toolmend.cli.options import BadInput, load_mender, rule_options
from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.paths import UnreadableFlows, flow_files
from toolmend.report import printable

if TYPE_CHECKING:
    from toolmend.proxy.recordings.compare import Replayed


@click.command(short_help="Mend saved flows again, and show what would change.")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@rule_options
@click.option("--update", is_flag=True, help="Save today's results in place of those that differ.")
def replay(paths: tuple[Path, ...], rules: Path | None, provider: str | None, update: bool) -> None:
    """Mend saved flows again, offline, and show what the provider and the client would now get.

    Exits with 0 if all are the same, 1 if any differs, 2 if one is damaged.
    """
    mender = load_mender(rules, provider)
    try:
        files = [file for path in paths for file in flow_files(path)]
    except UnreadableFlows as error:
        raise BadInput(printable(str(error))) from None
    raise SystemExit(max(_replay_file(file, mender, update) for file in files))


def _replay_file(file: Path, mender: Mender, update: bool) -> int:
    from toolmend.proxy.recordings import compare

    try:
        results = compare.replay(file, mender, update=update)
    except UnreadableFlows as error:
        if isinstance(error, compare.PartlyReplayed):
            _show(file, error.results, update=False)
        BadInput(printable(str(error))).show()
        return BadInput.exit_code
    _show(file, results, update)
    return int(not update and any(each.differs for each in results))


def _show(file: Path, results: "list[Replayed]", update: bool) -> None:
    for each in results:
        verdict = "same"
        if each.differs:
            verdict = f"{' and '.join(each.differs)} {'updated' if update else 'changed'}"
        click.echo(printable(f"{file}: {each.url}: {verdict} ({each.repairs} repair{'s' * (each.repairs != 1)})"))
        for line in each.diff:
            click.secho(f"  {line}", fg={"-": "red", "+": "green"}.get(line.lstrip()[:1]))
