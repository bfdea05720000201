"""The options that several commands share, and what they stand for."""

import re
from collections.abc import Callable
from ipaddress import ip_address
from pathlib import Path
from typing import Any

import click

from toolmend.mend.mender import Mender
from toolmend.mend.retry.attempts import MOST_RETRIES
from toolmend.proxy.recordings.match_rules import WAYS
from toolmend.report import printable
from toolmend.rules.source import RuleError

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)
_FILE = click.Path(dir_okay=False)
_ADDON_NAMES = {
    "rules": "toolmend_rules",
    "provider": "toolmend_provider",
    "host": "toolmend_host",
    "mode": "toolmend_mode",
    "record": "toolmend_record",
    "report": "toolmend_report",
    "upstream": "toolmend_upstream",
    "replay": "toolmend_replay",
    "retries": "toolmend_retries",
    "refit": "toolmend_refit",
    "match": "toolmend_match",
    "ignore": "toolmend_ignore",
}


class BadInput(click.ClickException):
    exit_code = 2


def rule_options[F: Callable[..., Any]](command: F) -> F:
    command = click.option("--provider", metavar="NAME", help="Use this provider's rules, whatever the host.")(command)
    return click.option("--rules", type=FOLDER, metavar="DIR", help="A folder of your own rule files.")(command)


def second_request_options[F: Callable[..., Any]](command: F) -> F:
    refit = click.option(
        "--no-refit", "refit", flag_value="false", help="Do not repair and resend a request that the provider refused."
    )
    retries = click.option(
        "--retries",
        type=click.Choice([str(each) for each in range(MOST_RETRIES + 1)]),
        metavar="N",
        help=f"How often to ask the model again after a reply that no repair can save: 0 to {MOST_RETRIES}. "
        "The default is 1, or 0 at OpenAI and Anthropic.",
    )
    return retries(refit(command))


def load_mender(rules: Path | None, provider: str | None) -> Mender:
    try:
        return Mender(rules, provider)
    except (RuleError, ValueError) as error:
        raise BadInput(printable(str(error))) from None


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
        second_request_options,
        option("--record", type=_FILE, help="Record the traffic, without credentials, as .yaml, .har or .mitm."),
        option("--report", type=_FILE, help="Append each exchange's report to this file, as JSON Lines."),
        option("--web", is_flag=True, help="Show the traffic in mitmweb, on 127.0.0.1 and with a token of its own."),
        option("--replay", metavar="PATH", multiple=True, help="Answer from these recordings, offline. Repeatable."),
        option(
            "--match",
            type=click.Choice(WAYS),
            help="With --replay, answer by an equal request (the default) or in recorded order.",
        ),
        option(
            "--ignore",
            metavar="REGEX",
            multiple=True,
            help="With --replay, ignore such text when comparing requests. Repeatable.",
        ),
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
    record = options.get("record")
    if record:
        file = Path(record.removeprefix("+")).expanduser().resolve()
        if any(file.is_relative_to(Path(each).expanduser().resolve()) for each in options.get("replay", ())):
            raise click.UsageError("--record would write over what --replay reads: record to another place")
        if options.get("report") and Path(options["report"]).expanduser().resolve() == file:
            raise click.UsageError("--record and --report need a file each")
    if (options.get("match") or options.get("ignore")) and not options.get("replay"):
        raise click.UsageError("--match and --ignore need --replay")
    settings = []
    for name, given in options.items():
        values = given if isinstance(given, tuple) else [given]
        settings += [f"{_ADDON_NAMES[name]}={value}" for value in values if value]
    return settings
