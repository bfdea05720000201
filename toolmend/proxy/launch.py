"""Start mitmdump with the addon."""

import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from mitmproxy.tools.main import mitmdump

_SCRIPT = str(Path(__file__).with_name("script.py"))
_START_SECONDS = 60


def serve(port: int, arguments: Sequence[str]) -> None:
    """Run on loopback in this process, until it is interrupted."""
    mitmdump(["-s", _SCRIPT, "--listen-host", "127.0.0.1", "--listen-port", str(port), *arguments])


@contextmanager
def background(arguments: Sequence[str], log: Path, script: str | None = _SCRIPT) -> Iterator[str]:
    """Run in a new process on a free loopback port, and give its URL. Raises RuntimeError if it does not start."""
    port = free_port()
    command = [sys.executable, "-u", "-c", "from mitmproxy.tools.main import mitmdump; mitmdump()"]
    command += [
        *(["-s", script] if script else []),
        "--listen-host",
        "127.0.0.1",
        "--listen-port",
        str(port),
        *arguments,
    ]
    with (
        log.open("wb") as output,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=output, stderr=output) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _listens(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the proxy did not start: {log.read_text(errors='replace').strip()}")
                time.sleep(0.05)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(10)
            process.kill()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port: int = probe.getsockname()[1]
        return port


def _listens(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
