"""Start mitmdump with the addon."""

import asyncio
import logging
import os
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from toolmend.credentials import TOKEN_VARIABLE

SCRIPT = str(Path(__file__).parents[1] / "script.py")
SERVE_SCRIPT = str(Path(__file__).with_name("serve_script.py"))
DRAIN_SECONDS = 25  # Kubernetes waits for 30 before it kills.
_START_SECONDS = 60


def serve(port: int, arguments: Sequence[str], script: str = SCRIPT, *, web: bool = False) -> None:
    """Run on loopback in this process, until it is interrupted."""
    from mitmproxy.tools.main import mitmdump, mitmweb

    ignore_cancelled_connections()
    program = mitmweb if web else mitmdump
    program([*_on_loopback(port, script), *arguments])


def ignore_cancelled_connections() -> None:
    """Early releases of Python 3.12 log a traceback for each connection that is open at shutdown."""
    logging.getLogger("asyncio").addFilter(_is_no_cancellation)


def _is_no_cancellation(record: logging.LogRecord) -> bool:
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


@contextmanager
def background(arguments: Sequence[str], log: Path, script: str | None = SCRIPT) -> Iterator[str]:
    """Run in a new process on a free loopback port, and give its URL. Raises RuntimeError if it does not start."""
    command = [sys.executable, "-u", "-c", "from mitmproxy.tools.main import mitmdump; mitmdump()"]
    # The proxy is the caller's own, so a token that is set for a shared one must not lock the caller out.
    env = {name: value for name, value in os.environ.items() if name != TOKEN_VARIABLE}
    with (
        reserved_port() as port,
        listening("the proxy", [*command, *_on_loopback(port, script), *arguments], port, log, env=env),
    ):
        yield f"http://127.0.0.1:{port}"


@contextmanager
def listening(
    name: str,
    command: Sequence[str],
    port: int,
    log: Path,
    *,
    seconds: float = _START_SECONDS,
    env: Mapping[str, str] | None = None,
    cwd: Path | None = None,
) -> Iterator[int]:
    """Run a server for the block, and give its process id once it listens. Raises RuntimeError if it never does."""
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, env=env, cwd=cwd) as process,
    ):
        try:
            deadline = time.monotonic() + seconds
            while not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"{name} did not start: {log.read_text(errors='replace').strip()}")
                time.sleep(0.05)
            yield process.pid
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


@contextmanager
def reserved_port() -> Iterator[int]:
    """A port that the system gives to nobody else meanwhile, and on which a server that asks for it can listen."""
    with socket.socket() as holder:
        # It never listens. The BSDs let two sockets share a port only if one of them has the wildcard address.
        holder.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        holder.bind(("", 0))
        yield holder.getsockname()[1]


def _on_loopback(port: int, script: str | None) -> list[str]:
    arguments = ["--listen-host", "127.0.0.1", "--listen-port", str(port)]
    if script:
        arguments += ["-s", script]
    return arguments


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        probe.settimeout(1)
        return probe.connect_ex(("127.0.0.1", port)) == 0
