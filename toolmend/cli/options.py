"""What the commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from toolmend.mend.mender import Mender
from toolmend.report import printable
from toolmend.rules.source import RuleError

FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class BadInput(click.ClickException):
    exit_code = 2


def rule_options[F: Callable[..., Any]](command: F) -> F:
    command = click.option("--provider", metavar="NAME", help="Use this provider's rules, whatever the host.")(command)
    return click.option("--rules", type=FOLDER, metavar="DIR", help="A folder of your own rule files.")(command)


def load_mender(rules: Path | None, provider: str | None) -> Mender:
    try:
        return Mender(rules, provider)
    except (RuleError, ValueError) as error:
        raise BadInput(printable(str(error))) from None
