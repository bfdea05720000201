"""One proxy for all the tests of a process, since starting one takes seconds. Each test gives it new options."""

import json
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

from toolmend.proxy.launch import child_env, process

# The options travel in a file, so a request can choose nothing but the moment at which they are read.
OPTIONS_FILE = "next-test.json"
SWITCH_PATH = "/toolmend-next-test"

_SCRIPT = str(Path(__file__).with_name("script.py"))
_SWITCH_SECONDS = 120


@dataclass(frozen=True)
class SharedProxy:
    url: str
    folder: Path

    @property
    def certificate(self) -> Path:
        return self.folder / "mitmproxy-ca-cert.pem"

    def switch(self, **options: Any) -> None:
        """Finish the last test's recording, and start afresh. With no options, the proxy answers nothing."""
        (self.folder / OPTIONS_FILE).write_text(json.dumps(options))
        connection = HTTPConnection(self.url.removeprefix("http://"), timeout=_SWITCH_SECONDS)
        try:
            connection.request("POST", SWITCH_PATH)
            response = connection.getresponse()
            if response.status != 200:
                raise RuntimeError(response.read().decode(errors="replace"))
        finally:
            connection.close()

    def recording_options(self, file: Path) -> dict[str, str]:
        """The upstream is trusted as it would be without the proxy."""
        roots = self.folder / "roots.pem"
        if not roots.exists():
            roots.write_text(child_env.trusted_roots(os.environ))
        return {"save_stream_file": str(file).replace("%", "%%"), "ssl_verify_upstream_trusted_ca": str(roots)}


@contextmanager
def started(folder: Path, settings: Mapping[str, list[str]]) -> Iterator[SharedProxy]:
    """Raises RuntimeError."""
    arguments = [f"--set={name}={value}" for name, values in settings.items() for value in values]
    with process.background([f"--set=confdir={folder}", *arguments], folder / "log", _SCRIPT) as url:
        proxy = SharedProxy(url, folder)
        try:
            proxy.switch()
        except (OSError, RuntimeError):  # mitmproxy listens for a moment before it gives up on a bad option.
            raise RuntimeError(f"the proxy did not start: {(folder / 'log').read_text(errors='replace')}") from None
        yield proxy
