"""`toolmend serve` and `toolmend addon`."""

import socket
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

import click

from toolmend.cli.proxy_options import addon_settings, proxy_options
from toolmend.proxy import launch

PORT = click.IntRange(1, 65535)
DEFAULT_PORT = 31337


@click.command()
@click.option("--port", default=DEFAULT_PORT, show_default=True, type=PORT)
@proxy_options
@click.option("--transparent", is_flag=True, help="Take the connections that `toolmend transparent` redirects.")
@click.option(
    "--listen", type=ip_address, metavar="ADDRESS", multiple=True, help="With --transparent: not loopback, but this."
)
@click.argument("mitmdump_arguments", nargs=-1, type=click.UNPROCESSED)
def serve(
    port: int,
    transparent: bool,
    listen: tuple[IPv4Address | IPv6Address, ...],
    mitmdump_arguments: tuple[str, ...],
    **options: Any,
) -> None:
    """Run the proxy on 127.0.0.1. It decrypts only the hosts that a rule or --host names.

    Arguments after -- go to mitmdump, as in: toolmend serve -- --mode reverse:http://localhost:8000
    """
    if listen and not transparent:
        raise click.UsageError("--listen needs --transparent")
    settings = addon_settings(options)
    modes = []
    if transparent:
        modes = [f"--mode=transparent@{address}:{port}" for address in listen or _loopback()]
        # A redirected connection keeps its source address, which is a public one on many machines.
        settings.append("block_global=false")
    launch.serve(port, [*modes, *(f"--set={each}" for each in settings), *mitmdump_arguments], launch.SERVE_SCRIPT)


@click.command()
def addon() -> None:
    """Print the addon's path, as in: mitmdump -s "$(toolmend addon)"."""
    click.echo(launch.SCRIPT)


def _loopback() -> list[str]:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return ["127.0.0.1"]
    return ["127.0.0.1", "::1"]
