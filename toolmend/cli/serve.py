"""`toolmend serve` and `toolmend addon`."""

import errno
import os
import socket
from contextlib import ExitStack, suppress
from ipaddress import IPv4Address, IPv6Address, ip_address
from tempfile import TemporaryDirectory
from typing import Any

import click

from toolmend.cli.options import addon_settings, proxy_options
from toolmend.credentials import TOKEN_VARIABLE
from toolmend.proxy.launch import home, process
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
    help=f"Listen on this address in place of 127.0.0.1. Set {TOKEN_VARIABLE} first. Repeatable.",
)
@click.option(
    "--drain",
    type=click.IntRange(0, 86400),
    default=process.DRAIN_SECONDS,
    show_default=True,
    metavar="SECONDS",
    help="How long requests in flight may go on after SIGTERM.",
)
@click.argument("mitmdump_arguments", nargs=-1, type=click.UNPROCESSED, metavar="[-- MITMDUMP_ARGUMENTS...]")
def serve(
    port: int,
    transparent: bool,
    listen: tuple[IPv4Address | IPv6Address, ...],
    drain: int,
    web: bool,
    mitmdump_arguments: tuple[str, ...],
    **options: Any,
) -> None:
    """Run the proxy and the gateway, by default on 127.0.0.1.

    Use its address as HTTPS_PROXY, or its /v1 as a base URL. Only the hosts that a rule or --host names are decrypted.

    \b
    Arguments after -- go to mitmdump:
      toolmend serve -- --mode reverse:http://localhost:8000
    """
    addresses = [*map(str, dict.fromkeys(listen))]
    if not transparent:
        _check_token(listen)
    if listen or not mitmdump_arguments:  # They may name another address.
        for address in addresses or ["127.0.0.1"]:
            _check_free(address, port)
    settings = [*addon_settings(options), f"toolmend_drain={drain}"]
    if transparent:
        modes = [f"--mode=transparent@{address}:{port}" for address in addresses or _loopback()]
    else:
        modes = [f"--mode=regular@{address}:{port}" for address in addresses]
    if modes:
        # A redirected connection keeps its source address, which is a public one on many machines. So may a team's be.
        settings.append("block_global=false")
    with ExitStack() as stack:
        if not _has_lasting_authority(mitmdump_arguments):
            settings.append(f"confdir={_temporary_folder(stack)}")
        if web:
            from toolmend.proxy.launch.web import web_settings

            settings += stack.enter_context(web_settings())
            modes.append("--web-host=127.0.0.1")  # Unlike --set, it overrides mitmproxy's config.yaml.
        arguments = [*modes, *(f"--set={each}" for each in settings), *mitmdump_arguments]
        process.serve(port, arguments, process.SERVE_SCRIPT, web=web)


@click.command()
def addon() -> None:
    """Print the addon's path, for mitmdump -s.

    \b
    Example:
      mitmweb -s "$(toolmend addon)" --listen-host 127.0.0.1
    """
    click.echo(process.SCRIPT)


def _check_token(listen: tuple[IPv4Address | IPv6Address, ...]) -> None:
    is_shared = not all(address.is_loopback for address in listen)
    if is_shared and not os.environ.get(TOKEN_VARIABLE, "").strip():
        raise click.UsageError(
            f"--listen lets other machines in, so set {TOKEN_VARIABLE} to a secret that they must send"
        )


def _check_free(address: str, port: int) -> None:
    try:
        family, *_, bound = socket.getaddrinfo(address, port, flags=socket.AI_NUMERICHOST)[0]
        socket.create_server(bound, family=family).close()
    except OSError as error:
        cause = os.strerror(error.errno or 0).lower()
        if error.errno in (errno.EADDRINUSE, errno.EACCES):
            raise click.ClickException(f"cannot listen on port {port}: {cause}; choose another with --port") from None
        raise click.ClickException(f"cannot listen on {address}: {cause}; give an address of this machine") from None


def _has_lasting_authority(mitmdump_arguments: tuple[str, ...]) -> bool:
    """The gateway needs no certificate, so a home that cannot be used stops nothing. A folder that was named does."""
    chosen = home.chosen(mitmdump_arguments)
    fault = home.fault_of(chosen or home.DEFAULT)
    if not fault:
        return True
    problem = printable(f"cannot keep the certificate authority in {chosen or home.DEFAULT}: {fault}")
    if chosen:
        raise click.ClickException(problem)
    click.echo(f"warning: {problem}; this run has a temporary one. To keep one, add: -- --set confdir=DIR", err=True)
    return False


def _temporary_folder(stack: ExitStack) -> str:
    try:
        return stack.enter_context(TemporaryDirectory(prefix="toolmend-"))
    except OSError:
        raise click.ClickException("no temporary folder can be written either: set TMPDIR") from None


def _loopback() -> list[str]:
    try:
        socket.create_server(("::1", 0), family=socket.AF_INET6).close()
    except OSError:
        return ["127.0.0.1"]
    return ["127.0.0.1", "::1"]
