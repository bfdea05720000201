"""`toolmend serve`."""

from pathlib import Path

import click

from toolmend.cli.options import rule_options


@click.command()
@click.option("--port", default=31337, show_default=True, type=click.IntRange(1, 65535))
@rule_options
@click.option("--record", type=click.Path(dir_okay=False), help="Save the flows to this file, without credentials.")
@click.option("--upstream", metavar="NAME=URL", multiple=True, help="The gateway's address for this provider.")
@click.option("--replay", metavar="PATH", multiple=True, help="Answer from these recordings, offline.")
@click.argument("mitmdump_arguments", nargs=-1, type=click.UNPROCESSED)
def serve(
    port: int,
    rules: Path | None,
    provider: str | None,
    record: str | None,
    upstream: tuple[str, ...],
    replay: tuple[str, ...],
    mitmdump_arguments: tuple[str, ...],
) -> None:
    """Run the proxy on 127.0.0.1.

    Arguments after -- go to mitmdump, as in: toolmend serve -- --mode reverse:http://localhost:8000
    """
    from toolmend.proxy import launch

    options = {"toolmend_rules": rules, "toolmend_provider": provider, "save_stream_file": record}
    settings = [part for name, value in options.items() if value for part in ("--set", f"{name}={value}")]
    lists = {"toolmend_upstream": upstream, "toolmend_replay": replay}
    settings += [part for name, values in lists.items() for value in values for part in ("--set", f"{name}={value}")]
    launch.serve(port, [*settings, *mitmdump_arguments])
