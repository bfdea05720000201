"""Measure what toolmend costs: python -m bench"""

import os
import signal
import sys
import tempfile
from collections.abc import Callable
from contextlib import ExitStack, closing
from http.client import HTTPException
from importlib import import_module
from pathlib import Path

import click

from agents import isolation
from bench import agent_cpu, cpu, delay, memory, page, recording, startup
from bench.peers import FORGE, LITELLM
from bench.proxies import Rig
from bench.results import FULL, QUICK, Findings, Row, Size, worst_of_each_kind
from bench.upstream import Upstream

THROUGH_PROXIES: dict[str, Callable[[Rig, Size], Findings]] = {
    "agents": agent_cpu.measure,
    "cpu": cpu.measure,
    "delay": delay.measure,
    "memory": memory.measure,
    "startup": startup.measure,
    "recording": recording.measure,
}
IN_PROCESS = ("scanner", "growth")
SECTIONS = [*IN_PROCESS, *THROUGH_PROXIES]


class Failed(click.ClickException):
    exit_code = 2


@click.command()
@click.argument("sections", nargs=-1, type=click.Choice(SECTIONS))
@click.option("--quick", is_flag=True, help="Small loads, to try the harness. Their figures are mostly noise.")
@click.option("--no-peers", is_flag=True, help="Leave out LiteLLM and forge.")
@click.option("--write", is_flag=True, help="Put the tables into docs/dev/figures.md.")
@click.option("--isolated", is_flag=True, hidden=True)
def main(sections: tuple[str, ...], quick: bool, no_peers: bool, write: bool, isolated: bool) -> None:
    """Measure toolmend beside bare mitmdump, LiteLLM and forge, in all sections or in those named.

    Exits with 0 if every target holds, 1 if one is missed, and 2 if a proxy failed or answered wrongly.
    """
    if write and quick:
        raise click.UsageError("the figures of --quick are not fit for --write")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # So that the proxies are stopped too.
    chosen = [each for each in SECTIONS if each in sections or not sections]
    peers = not no_peers and any(each in THROUGH_PROXIES for each in chosen)
    try:
        if isolated:
            isolation.raise_loopback()
        elif peers:
            LITELLM.install()
            FORGE.install()
            _isolate()
        holds = run(chosen, QUICK if quick else FULL, peers=peers, file=page.PAGE if write else None)
    except (RuntimeError, OSError, HTTPException) as error:
        raise Failed(str(error)) from None
    raise SystemExit(0 if holds else 1)


def run(sections: list[str], size: Size, *, peers: bool, file: Path | None = None) -> bool:
    """Print each section's tables as they come, and put them into `file`. Returns whether every target holds."""
    holds = True
    with ExitStack() as stack:
        home = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        rig = stack.enter_context(closing(Rig(stack.enter_context(Upstream()), home, peers=peers)))
        for name in sections:
            if name in IN_PROCESS:
                rows = [Row(*each) for each in import_module(f"bench.{name}").rows()]
                findings = Findings(rows=worst_of_each_kind(rows) if name == "growth" else rows)
            else:
                findings = THROUGH_PROXIES[name](rig, size)
            holds &= all(row.holds for row in findings.rows)
            click.echo(f"## {name}\n\n{findings.markdown()}\n")
            if file:
                content = f"{findings.markdown()}\n\n{page.machine(peers=peers and name in THROUGH_PROXIES)}"
                file.write_text(page.filled(file.read_text("utf-8"), name, content), "utf-8")
    click.echo(page.machine(peers=peers))
    return holds


def _isolate() -> None:
    """Start again in a network namespace that has only loopback, where the system can make one."""
    try:
        words = isolation.prefix()
    except RuntimeError:
        click.echo("No network namespace can be made here. The peers run with their telemetry off.", err=True)
        return
    os.execv(words[0], [*words, sys.executable, "-m", "bench", *sys.argv[1:], "--isolated"])


if __name__ == "__main__":
    main()
