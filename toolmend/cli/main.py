"""The commands. Those that need mitmproxy import it when they run, since that takes a second."""

from collections.abc import Iterable
from pathlib import Path
from typing import IO

import click

from toolmend.cli.explain import explain_recording, explain_reply
from toolmend.cli.learn import learn
from toolmend.cli.options import FOLDER, BadInput, load_mender, rule_options
from toolmend.cli.probe import probe
from toolmend.cli.replay import replay
from toolmend.cli.report import report
from toolmend.cli.run import run
from toolmend.cli.scopes import scopes
from toolmend.cli.serve import addon, serve
from toolmend.cli.show import show
from toolmend.cli.transparent import transparent
from toolmend.cli.turns import turns
from toolmend.mend.checking import other_mistakes
from toolmend.mend.examples import failing_examples
from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.paths import UnreadableFlows, format_of
from toolmend.report import printable
from toolmend.rules.loader import oversights, validate_shipped
from toolmend.rules.source import RuleError

_ORDER = (
    "demo",
    "run",
    "serve",
    "transparent",
    "addon",
    "probe",
    "turns",
    "report",
    "replay",
    "show",
    "explain",
    "learn",
    "check",
    "scopes",
)


class _InOrderOfUse(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(dict.fromkeys([*_ORDER, *self.commands]))


@click.group(
    cls=_InOrderOfUse,
    commands=[serve, run, addon, transparent, probe, replay, show, turns, report, learn, scopes],
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.version_option(package_name="toolmend")
def main() -> None:
    """Make tool calling work between any LLM client and any model."""


@main.command()
def demo() -> None:
    """Show the repairs on a stand-in model.

    It runs behind the real proxy, and needs no key and no network.
    """
    from toolmend.cli.demo import run_demo

    run_demo()


@main.command()
@click.argument("folder", required=False, type=FOLDER)
def check(folder: Path | None) -> None:
    """Validate rule files, and run the dialects' examples.

    The files in FOLDER are checked together with the shipped ones. Exits with 1 on a mistake.
    """
    try:
        validate_shipped()
        book = Mender(folder).book
        errors = failing_examples(book)
    except RuleError as error:
        errors = [error]
        if folder:
            errors += other_mistakes(folder, error)
    for each in errors:
        click.echo(printable(str(each)), err=True)
    if errors:
        raise SystemExit(1)
    if folder:
        for warning in oversights(folder):
            click.echo(printable(f"warning: {warning}"), err=True)
    examples = sum(len(dialect.examples) for dialect in book.dialects.values())
    click.echo(f"ok: {len(book.providers)} providers, {len(book.dialects)} dialects, {examples} examples")


@main.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option(
    "--tools",
    metavar="FILE",
    help="JSON with the declared tools: a whole request, or a list in any protocol's or MCP's form.",
)
@rule_options
@click.option("--model", default="", metavar="NAME", help="The model's name, for rules that depend on it.")
@click.option("--cut-off", is_flag=True, help="The reply was stopped by its token limit.")
def explain(
    file: IO[bytes], tools: str | None, rules: Path | None, provider: str | None, model: str, cut_off: bool
) -> None:
    """Show why a reply's text does or does not become a call.

    The text comes from FILE or standard input. Each span is listed with its rule and the verdict. FILE may also be a
    recording, whose requests name the tools and the model.
    """
    mender = load_mender(rules, provider)
    raw = file.read()
    lines: Iterable[str]
    try:
        if not format_of(raw):
            lines = explain_reply(mender, raw, tools, model=model, cut_off=cut_off)
        elif tools or model or cut_off:
            raise click.UsageError("--tools, --model and --cut-off are for a reply's text; a recording has its own")
        else:
            lines = explain_recording(mender, Path(getattr(file, "name", "-")), raw)
        for line in lines:
            click.echo(line)
    except (ValueError, UnreadableFlows) as error:
        raise BadInput(printable(str(error))) from None
