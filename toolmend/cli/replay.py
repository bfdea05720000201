"""`toolmend replay`."""

from pathlib import Path

import click

from toolmend.cli.options import BadInput, load_mender, rule_options
from toolmend.report import printable


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@rule_options
@click.option("--update", is_flag=True, help="Save today's results in place of those that differ.")
def replay(paths: tuple[Path, ...], rules: Path | None, provider: str | None, update: bool) -> None:
    """Mend saved flows again, offline. Exits with 0 if all are the same, 1 if any differs, 2 if one is unreadable."""
    from toolmend.proxy import replay as saved

    mender, differing = load_mender(rules, provider), False
    for path in paths:
        for file in (sorted(path.rglob("*.mitm")) if path.is_dir() else []) or [path]:
            try:
                results = saved.replay(file, mender, update=update)
            except saved.UnreadableFlows as error:
                raise BadInput(printable(str(error))) from None
            for each in results:
                verdict = (
                    f"{' and '.join(each.differs)} {'updated' if update else 'changed'}" if each.differs else "same"
                )
                click.echo(printable(f"{file}: {each.url}: {verdict} ({each.repairs} repairs)"))
                differing |= bool(each.differs)
    raise SystemExit(int(differing and not update))
