"""`toolmend show`."""

from pathlib import Path

import click

from toolmend.cli.options import BadInput, load_mender
from toolmend.cli.turns import open_in_mitmweb
from toolmend.proxy.recordings.paths import UnreadableFlows, flow_files
from toolmend.report import printable


@click.command(short_help="Print recordings in the readable form.")
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--whole", is_flag=True, help="Write each request in full, so that any exchange can be deleted.")
@click.option("--web", is_flag=True, help="Browse them in mitmweb instead, on 127.0.0.1.")
def show(paths: tuple[Path, ...], whole: bool, web: bool) -> None:
    """Print recordings of any format as one YAML recording, without credentials.

    PATHS are files or folders. Exits with 2 if one is damaged; its whole flows are still printed.
    """
    if web:
        open_in_mitmweb(paths)
        return

    from toolmend.proxy.recordings.files import FlowFile
    from toolmend.proxy.recordings.readable import layout, writing

    providers = load_mender(None, None).book.providers.values()
    problems = []
    files = []
    for path in paths:
        try:
            files += flow_files(path)
        except UnreadableFlows as error:
            problems.append(str(error))
    version = layout.WHOLE if whole else layout.VERSION
    _print(layout.head(version))
    for file in files:
        try:
            saved = FlowFile.read(file)
        except UnreadableFlows as error:
            problems.append(str(error))
            continue
        if len(files) > 1:  # git names a temporary file, which would differ each time.
            _print(f"\n# {printable(str(file))}\n")
        _print("".join(map(writing.Writer(version).exchange, saved.redacted(providers).values())))
        if saved.damage:
            problems.append(saved.damage)
    for problem in problems:
        BadInput(printable(problem)).show()
    if problems:
        raise SystemExit(BadInput.exit_code)


def _print(text: str) -> None:
    """As UTF-8 whatever the locale, since the output is a recording too."""
    click.echo(text.encode(), nl=False)
