"""`toolmend serve` and `toolmend addon`."""

import os
import socket
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from typing import Any

import click

from toolmend.cli.options import addon_settings, proxy_options
from toolmend.proxy.launch import process
from toolmend.report import printable

DEFAULT_PORT = 31337


def port_number(text: str) -> int:
    with suppress(ValueError):
        number = int(text)
        if 0 < number < 2**16:
            return number
    raise ValueError(f"'{printable(text)}' is not a port, which is a number from 1 to 65535")


PORT: dict[str, Any] = {"type": port_number, "metavar": "PORT", "show_default": True}


@click.command()
@click.option("--port", default=DEFAULT_PORT, help="The port to listen on.", **PORT)
@proxy_options
@click.option("--transparent", is_flag=True, help="Take the connections that `toolmend transparent` redirects.")
@click.option(
    "--listen",
    type=ip_address,
    metavar="ADDRESS",
    multiple=True,
    help="With --transparent, listen on this address in place of loopback. Repeatable.",
)
@click.argument("mitmdump_arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- MITMDUMP_ARGUMENTS...]")
def serve(
    port: int,
    transparent: bool,
    listen: tuple[IPv4Address | IPv6Address, ...],
    mitmdump_arguments: tuple[str, ...],
    **options: Any,
) -> None:
    """Run the proxy and the gateway on 127.0.0.1.

    Use its address as HTTPS_PROXY, or its /v1 as a base URL. Only the hosts that a rule or --host names are decrypted.

    \b
    Arguments after -- go to mitmdump:
      toolmend serve -- --mode reverse:http://localhost:8000
    """
    if listen and not transparent:
        raise click.UsageError("--listen needs --transparent")
    if not mitmdump_arguments and not listen:  # They may name another address.
        _check_free(port)
    settings = addon_settings(options)
    modes = []
    if transparent:
        modes = [f"--mode=transparent@{address}:{port}" for address in listen or _loopback()]
        # A redirected connection keeps its source address, which is a public one on many machines.
        settings.append("block_global=false")
    process.serve(port, [*modes, *(f"--set={each}" for each in settings), *mitmdump_arguments], process.SERVE_SCRIPT)


@click.command()
def addon() -> None:
    """Print the addon's path, for mitmdump -s.

    \b
    Example:
      mitmweb -s "$(toolmend addon)" --listen-host 127.0.0.1
    """
    click.echo(process.SCRIPT)


def _check_free(port: int) -> None:
    try:
        socket.create_server(("127.0.0.1", port)).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        raise click.ClickException(f"cannot listen on port {port}: {cause}; choose another with --port") from None


def _loopback() -> list[str]:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return ["127.0.0.1"]
    return ["127.0.0.1", "::1"]
