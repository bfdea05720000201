"""The commands. Those that need mitmproxy import it when they run, since that takes a second."""

from collections.abc import Callable
from pathlib import Path
from typing import IO, Any

import click

from toolmend.cli.explain import explain_reply
from toolmend.mend.examples import failing_examples
from toolmend.mend.mender import Mender
from toolmend.report import printable
from toolmend.rules.source import RuleError

_FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)


class BadInput(click.ClickException):
    exit_code = 2


def _rule_options[F: Callable[..., Any]](command: F) -> F:
    command = click.option("--provider", metavar="NAME", help="Use this provider's rules, whatever the host.")(command)
    return click.option("--rules", type=_FOLDER, help="A folder of your own rule files.")(command)


def _mender(rules: Path | None, provider: str | None) -> Mender:
    try:
        return Mender(rules, provider)
    except (RuleError, ValueError) as error:
        raise BadInput(printable(str(error))) from None


@click.group()
@click.version_option(package_name="toolmend")
def main() -> None:
    """Make tool calling work between any LLM client and any model."""


@main.command()
@click.option("--port", default=31337, show_default=True, type=click.IntRange(1, 65535))
@_rule_options
@click.option("--record", type=click.Path(dir_okay=False), help="Save the flows to this file, without credentials.")
@click.argument("mitmdump_arguments", nargs=-1, type=click.UNPROCESSED)
def serve(
    port: int, rules: Path | None, provider: str | None, record: str | None, mitmdump_arguments: tuple[str, ...]
) -> None:
    """Run the proxy on 127.0.0.1.

    Arguments after -- go to mitmdump, as in: toolmend serve -- --mode reverse:http://localhost:8000
    """
    from toolmend.proxy import launch

    options = {"toolmend_rules": rules, "toolmend_provider": provider, "save_stream_file": record}
    settings = [part for name, value in options.items() if value for part in ("--set", f"{name}={value}")]
    launch.serve(port, [*settings, *mitmdump_arguments])


@main.command()
def demo() -> None:
    """Show the repairs on a stand-in model behind the real proxy. Needs no key and no network."""
    from toolmend.cli.demo import run_demo

    run_demo()


@main.command()
@click.argument("folder", required=False, type=_FOLDER)
def check(folder: Path | None) -> None:
    """Validate the rule files in FOLDER with the shipped ones, and run every dialect's examples."""
    try:
        book = Mender(folder).book
        errors = failing_examples(book)
    except RuleError as error:
        errors = [error]
    for each in errors:
        click.echo(printable(str(each)), err=True)
    if errors:
        raise SystemExit(1)
    examples = sum(len(dialect.examples) for dialect in book.dialects.values())
    click.echo(f"ok: {len(book.providers)} providers, {len(book.dialects)} dialects, {examples} examples")


@main.command()
@click.argument("file", type=click.File("rb"), default="-")
@click.option("--tools", metavar="FILE", help="JSON with the declared tools: a list of them, or a whole request.")
@_rule_options
@click.option("--model", default="", help="The model's name, for rules that depend on it.")
@click.option("--cut-off", is_flag=True, help="The reply was stopped by its token limit.")
def explain(
    file: IO[bytes], tools: str | None, rules: Path | None, provider: str | None, model: str, cut_off: bool
) -> None:
    """Show which spans of a reply's text become calls, by which rule, and why others do not.

    The text comes from FILE or standard input.
    """
    try:
        lines = explain_reply(_mender(rules, provider), file.read(), tools, model=model, cut_off=cut_off)
    except ValueError as error:
        raise BadInput(printable(str(error))) from None
    click.echo("\n".join(lines))


@main.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@_rule_options
@click.option("--update", is_flag=True, help="Save today's results in place of those that differ.")
def replay(paths: tuple[Path, ...], rules: Path | None, provider: str | None, update: bool) -> None:
    """Mend saved flows again, offline. Exits with 0 if all are the same, 1 if any differs, 2 if one is unreadable."""
    from toolmend.proxy import replay as saved

    mender, differing = _mender(rules, provider), False
    for path in paths:
        for file in (sorted(path.rglob("*.mitm")) if path.is_dir() else []) or [path]:
            try:
                results = saved.replay(file, mender, update=update)
            except saved.UnreadableFlows as error:
                raise BadInput(printable(str(error))) from None
            for each in results:
                verdict = (
                    f"{' and '.join(each.differs)} {'updated' if update else 'changed'}" if each.differs else "same"
                )
                click.echo(printable(f"{file}: {each.url}: {verdict} ({each.repairs} repairs)"))
                differing |= bool(each.differs)
    raise SystemExit(int(differing and not update))
