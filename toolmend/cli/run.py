"""`toolmend run`."""

import logging
import os
import shutil
import sys
from contextlib import ExitStack, suppress
from typing import IO, Any

import click

from toolmend.cli.options import BadInput, addon_settings, proxy_options
from toolmend.report import printable


class CannotRun(click.ClickException):
    exit_code = 126  # As in a shell.

    def __init__(self, program: str, cause: str | None) -> None:
        super().__init__(printable(f"{program}: {cause}"))


class NotFound(CannotRun):
    exit_code = 127

    def __init__(self, program: str) -> None:
        super().__init__(program, "command not found")


@click.command(context_settings={"allow_interspersed_args": False})
@proxy_options
@click.option("--log", type=click.File("a", lazy=False), metavar="FILE", help="Append the proxy's log to this file.")
@click.argument("command", nargs=-1, required=True, type=click.UNPROCESSED)
def run(command: tuple[str, ...], log: IO[str] | None, web: bool, **options: Any) -> None:
    """Run a program through a private proxy.

    Only the hosts that a rule or --host names are decrypted, and no trust store is changed. Signals are passed on, the
    exit status is COMMAND's, and a summary goes to standard error.

    \b
    Examples:
      toolmend run -- python agent.py
      toolmend run --host llm.example --record loop.yaml -- node agent.js
    """
    if os.name != "posix":
        raise BadInput("toolmend run needs Linux, macOS or WSL; use toolmend serve")
    if not os.path.exists(command[0]) and not shutil.which(command[0], os.F_OK):
        raise NotFound(command[0])

    from toolmend.cli.child import exit_as, is_attended, run_child, signals_held, wait_for_interrupt

    # The signals come first, since a thread that an import started would take them.
    with signals_held() as mask, ExitStack() as stack:
        from toolmend.proxy.launch.embedded import StartError, private_proxy

        settings = addon_settings(options)
        if web:
            from toolmend.proxy.launch.web import invitation, web_settings

            settings += stack.enter_context(web_settings())
        try:
            with private_proxy(settings, os.environ, _handler(log) if log else None, web=web) as (environment, summary):
                if web:
                    _say(invitation())
                try:
                    status = run_child(command, environment, mask)
                except FileNotFoundError:
                    raise NotFound(command[0]) from None
                except OSError as error:
                    raise CannotRun(command[0], error.strerror) from None
                if web and is_attended():
                    _say(f"{invitation()} until you press Ctrl-C")
                    wait_for_interrupt()
                    _say("")  # The terminal has printed ^C.
        except StartError as error:
            raise BadInput(printable(str(error))) from None
        _say("\n".join(summary.lines(options["record"])))
    exit_as(status)


def _say(text: str) -> None:
    with suppress(OSError):  # The terminal may be gone.
        click.echo(text, err=True)


class _LogFile(logging.StreamHandler[IO[str]]):
    def handleError(self, record: logging.LogRecord) -> None:
        """The usual traceback for each line would land in the command's terminal."""
        from toolmend.proxy.disk import log_failure

        error = sys.exception()
        if not isinstance(error, OSError):
            super().handleError(record)
        else:
            self.setLevel(logging.CRITICAL)  # Else the line about the failure would fail in turn.
            log_failure(self.stream.name, error)


def _handler(log: IO[str]) -> logging.Handler:
    handler = _LogFile(log)
    handler.setLevel(logging.INFO)
    handler.setFormatter(logging.Formatter("[%(asctime)s] %(message)s"))
    return handler
