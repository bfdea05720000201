"""Install and run the server in server.mjs."""

import json
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_HERE = Path(__file__).parent
_PACKAGE = "oidc-provider"


def install() -> str:
    """Gives the server's version. Raises RuntimeError if it cannot be installed."""
    pinned: str = json.loads((_HERE / "package.json").read_bytes())["dependencies"][_PACKAGE]
    installed = _HERE / "node_modules" / _PACKAGE / "package.json"
    if not (shutil.which("node") and (npm := shutil.which("npm"))):
        raise RuntimeError("This suite needs node and npm on PATH.")
    if not installed.exists() or json.loads(installed.read_bytes())["version"] != pinned:
        command = [npm, "install", "--no-audit", "--no-fund", "--no-package-lock", "--loglevel=error"]
        if subprocess.run(command, cwd=_HERE, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
            raise RuntimeError(f"npm could not install {_PACKAGE}.")
    return f"{_PACKAGE} {pinned}"


@contextmanager
def running(log: Path) -> Iterator[str]:
    """Gives the server's URL. Raises RuntimeError if it does not start."""
    with (
        log.open("wb") as errors,
        subprocess.Popen(
            ["node", "server.mjs"], cwd=_HERE, stdout=subprocess.PIPE, stderr=errors, text=True
        ) as process,
    ):
        try:
            url = next((line for line in process.stdout or () if line.startswith("http://")), None)
            if not url:
                raise RuntimeError(f"{_PACKAGE} did not start: {log.read_text(errors='replace')}")
            yield url.strip()
        finally:
            process.terminate()
