"""Install the agents that package.json pins."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

_MANIFEST = Path(__file__).with_name("package.json")
_MODULES = _MANIFEST.with_name("node_modules")
_INSTALLED = _MODULES / ".installed.json"
PROGRAMS = _MODULES / ".bin"
CACHE = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "toolmend"


def install() -> None:
    """Do nothing if package.json is as it was at the last install. Raises RuntimeError if npm fails."""
    manifest = _MANIFEST.read_bytes()
    if _INSTALLED.exists() and _INSTALLED.read_bytes() == manifest:
        return
    npm = shutil.which("npm")
    if not npm:
        raise RuntimeError("The agents are installed with npm, which is not on PATH.")
    print("Installing the agents into agents/node_modules; this happens once.", file=sys.stderr)
    # The agents run on the pinned Node, so npm's warnings about the system's Node do not apply.
    command = [npm, "install", "--no-audit", "--no-fund", "--loglevel=error"]
    if subprocess.run(command, cwd=_MANIFEST.parent, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise RuntimeError("npm could not install the agents.")
    if not (PROGRAMS / "node").exists():
        raise RuntimeError("npm skipped the install scripts. Turn ignore-scripts off and delete agents/node_modules.")
    _INSTALLED.write_bytes(manifest)


def version(package: str) -> str:
    return str(json.loads((_MODULES / package / "package.json").read_bytes())["version"])


def run_installer(folder: Path, *command: str) -> None:
    """Raises RuntimeError if it is missing or fails."""
    if not shutil.which(command[0]):
        raise RuntimeError(f"The installation needs {command[0]}, which is not on PATH.")
    if subprocess.run(command, cwd=folder, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
        raise RuntimeError(f"This command failed: {' '.join(command)}")
