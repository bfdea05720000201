"""`toolmend transparent`: the nftables rules that send connections to the proxy, in a table of their own."""

import os
import re
import shutil
import socket
import subprocess
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import click

from toolmend.cli.options import BadInput
from toolmend.cli.serve import DEFAULT_PORT, PORT
from toolmend.report import printable

_LAST_USER_ID = 2**32 - 2
TABLE = "inet toolmend"
# Declaring the table first makes deleting it safe. nft runs a whole script as one transaction.
REMOVAL = f"table {TABLE}\ndelete table {TABLE}\n"


def user_id(text: str) -> int:
    if re.fullmatch("[0-9]{1,10}", text) and int(text) <= _LAST_USER_ID:
        return int(text)
    try:
        import pwd

        return pwd.getpwnam(text).pw_uid
    except (KeyError, ImportError):
        raise ValueError(f"there is no user '{printable(text)}'") from None


def interface(text: str) -> str:
    if not re.fullmatch(r"[\w.@+-]{1,15}", text, re.ASCII):
        raise ValueError(f"'{printable(text)}' is not the name of a network interface")
    return text


def _rule_options[F: Callable[..., Any]](command: F) -> F:
    options = [
        click.option("--user", type=user_id, metavar="USER", multiple=True, help="Redirect this user, by name or id."),
        click.option(
            "--gateway",
            type=interface,
            metavar="INTERFACE",
            multiple=True,
            help="Redirect the machines behind this interface.",
        ),
        click.option("--dport", multiple=True, default=[80, 443], help="The servers' port.", **PORT),
        click.option("--port", default=DEFAULT_PORT, help="The proxy's port.", **PORT),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.group()
def transparent() -> None:
    """Redirect programs that ignore proxy settings.

    nftables sends their connections to `toolmend serve --transparent`, which must run as another user than they do.

    \b
    Example, as root:
      toolmend transparent apply --user agent
      toolmend transparent remove
    """


@transparent.command("print")
@_rule_options
def print_rules(**options: Any) -> None:
    """Print the rules, as a script for `nft -f`.

    --user, --gateway and --dport are repeatable.
    """
    click.echo(_ruleset(**options), nl=False)


@transparent.command()
@_rule_options
def apply(**options: Any) -> None:
    """Put the rules in force, in place of any applied before.

    Needs root. --user, --gateway and --dport are repeatable.
    """
    script = _ruleset(**options)
    missing = set(options["gateway"]) - {name for _, name in socket.if_nameindex()}
    if missing:
        raise BadInput(f"there is no network interface '{min(missing)}'")
    _nft(script)
    click.echo(f"Applied the table {TABLE}. Undo it with: toolmend transparent remove")


@transparent.command()
def remove() -> None:
    """Remove the rules, if there are any.

    Needs root.
    """
    _nft(REMOVAL)
    click.echo(f"The table {TABLE} is gone.")


def _ruleset(user: tuple[int, ...], gateway: tuple[str, ...], dport: tuple[int, ...], port: int) -> str:
    if not user and not gateway:
        raise click.UsageError("say whose connections to redirect, with --user or --gateway")
    return _script(user, gateway, dport, port)


def _script(users: Sequence[int], interfaces: Sequence[str], ports: Sequence[int], proxy_port: int) -> str:
    """A script that replaces the table, for IPv4 and IPv6. QUIC is refused, so that clients fall back to TCP."""
    redirect = f"tcp dport {_set(ports)} redirect to :{proxy_port}"
    chains = []
    if users:
        whose = f"meta skuid {_set(users)}"
        chains.append(_chain("user", "nat hook output priority -100", f"{whose} {redirect}"))
        chains.append(_chain("user_quic", "filter hook output priority 0", f"{whose} {_refuse_quic(ports)}"))
    if interfaces:
        whose = "iifname " + _set(f'"{name}"' for name in interfaces)
        # The gateway's own services are left out: behind the proxy, they would take every client for a local one.
        passing = f"{whose} fib daddr type != local {redirect}"
        chains.append(_chain("gateway", "nat hook prerouting priority -100", passing))
        chains.append(_chain("gateway_quic", "filter hook forward priority 0", f"{whose} {_refuse_quic(ports)}"))
    return f"{REMOVAL}table {TABLE} {{\n{''.join(chains)}}}\n"


def _refuse_quic(ports: Sequence[int]) -> str:
    return f"udp dport {_set(ports)} reject"


def _chain(name: str, kind: str, rule: str) -> str:
    return f"  chain {name} {{\n    type {kind}\n    {rule}\n  }}\n"


def _set(members: Iterable[object]) -> str:
    return f"{{ {', '.join(dict.fromkeys(map(str, members)))} }}"


def _nft(script: str) -> None:
    if sys.platform != "linux":
        raise click.ClickException("nftables needs Linux; elsewhere, use: toolmend serve -- --mode local")
    program = shutil.which("nft") or shutil.which("nft", path="/usr/sbin:/sbin")
    if not program:
        raise click.ClickException("nft was not found: install the nftables package")
    ended = subprocess.run(
        [program, "-f", "-"], input=script, text=True, capture_output=True, env=os.environ | {"LC_ALL": "C"}
    )
    if "Operation not permitted" in ended.stderr:
        raise click.ClickException("changing the firewall needs root (CAP_NET_ADMIN); nothing was changed")
    if ended.returncode:
        raise click.ClickException(f"nft refused the rules, and nothing was changed:\n{ended.stderr.strip()}")
