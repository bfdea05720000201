"""The options that `run` and `serve` share, and the addon's options that they stand for."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import click

from toolmend.cli.options import rule_options
from toolmend.report import printable

_FILE = click.Path(dir_okay=False)
_ADDON_NAMES = {
    "rules": "toolmend_rules",
    "provider": "toolmend_provider",
    "host": "toolmend_host",
    "mode": "toolmend_mode",
    "record": "save_stream_file",
    "report": "toolmend_report",
    "upstream": "toolmend_upstream",
    "replay": "toolmend_replay",
}


def host_glob(text: str) -> str:
    if re.fullmatch(r"[\w*?.-]+", text, re.ASCII):
        return text
    try:
        return str(ip_address(text.strip("[]")))
    except ValueError:
        raise ValueError(
            f"'{printable(text)}' must be one host name in ASCII, with no scheme, port or path; * stands for any text"
        ) from None


def proxy_options[F: Callable[..., Any]](command: F) -> F:
    option = click.option
    options = [
        option(
            "--host",
            type=host_glob,
            metavar="HOST",
            multiple=True,
            help="Decrypt this host too; * stands for any text. Repeatable.",
        ),
        option("--observe", "mode", flag_value="observe", help="Report what would be mended, and change nothing."),
        option("--record", type=_FILE, help="Save the flows to this file, without credentials."),
        option("--report", type=_FILE, help="Append each exchange's report to this file, as JSON Lines."),
        option("--replay", metavar="PATH", multiple=True, help="Answer from these recordings, offline. Repeatable."),
        option(
            "--upstream",
            metavar="NAME=URL",
            multiple=True,
            help="Where the gateway sends this provider's models. Repeatable.",
        ),
    ]
    for each in reversed(options):
        command = each(command)
    return rule_options(command)


def addon_settings(options: dict[str, Any]) -> list[str]:
    """What `proxy_options` read, as NAME=VALUE."""
    if record := options.get("record"):
        file = Path(record.removeprefix("+")).expanduser().resolve()
        if any(file.is_relative_to(Path(each).expanduser().resolve()) for each in options.get("replay", ())):
            raise click.UsageError("--record would write over what --replay reads: record to another place")
    return [
        f"{_ADDON_NAMES[name]}={value}"
        for name, given in options.items()
        for value in (given if isinstance(given, tuple) else [given])
        if value
    ]
