"""`toolmend serve` as the gateway to a scripted provider."""

import json
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from agents.providers import KEY, Provider
from toolmend.proxy.launch.process import reserved_port

_START_SECONDS = 60


@contextmanager
def serving(provider: Provider, origin: str, folder: Path, options: Sequence[str]) -> Iterator[str]:
    """Give the gateway's URL. The provider's model serves every name that has no route."""
    rules = folder / "rules"
    rules.mkdir()
    rule = {"version": 1, "extends": provider.name, "upstream": {"default": provider.model}}
    (rules / f"{provider.name}.yaml").write_text(json.dumps(rule))
    arguments = [f"--rules={rules}", f"--upstream={provider.name}={origin}{provider.base}"]
    with started(arguments, {provider.key_variable: KEY}, folder, options) as url:
        yield url


@contextmanager
def started(arguments: Sequence[str], keys: dict[str, str], folder: Path, options: Sequence[str] = ()) -> Iterator[str]:
    """`arguments` are those of `toolmend serve`, and `options` mitmproxy's."""
    log = folder / "proxy.log"
    environment = {**keys, "PYTHONUNBUFFERED": "1"}
    with reserved_port() as port, log.open("wb") as output:
        command = [str(Path(sys.executable).with_name("toolmend")), "serve", f"--port={port}", *arguments, "--"]
        command += [f"--set=confdir={folder / 'mitmproxy'}", f"--set=toolmend_report={folder / 'report.jsonl'}"]
        command += options
        with subprocess.Popen(command, env=environment, stdout=output, stderr=output) as process:
            try:
                _wait_until_ready(process, log)
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()


def _wait_until_ready(process: subprocess.Popen[bytes], log: Path) -> None:
    deadline = time.monotonic() + _START_SECONDS
    while b"listening at" not in log.read_bytes():
        if process.poll() is not None or time.monotonic() > deadline:
            raise RuntimeError(f"the gateway did not start: {log.read_text(errors='replace').strip()}")
        time.sleep(0.05)
