"""Install the pinned frameworks, and toolmend from this checkout, into the user's cache folder."""

import json
import os
import shutil
import sys
from importlib.metadata import distributions
from pathlib import Path

from agents.install import CACHE, run_installer

_HERE = Path(__file__).parent
_CHECKOUT = _HERE.parents[1]
_CACHE = CACHE / "frameworks"
_VENV = _CACHE / "venv"
NODE_MODULES = _CACHE / "node_modules"
PATH = os.pathsep.join([str(_VENV / "bin"), str(NODE_MODULES / ".bin"), os.defpath])


def install() -> None:
    """Raises RuntimeError if an installer is missing or fails."""
    print(f"Bringing {_CACHE} up to date.", file=sys.stderr)
    _CACHE.mkdir(parents=True, exist_ok=True)
    _install_python_packages()
    _install_node_packages()


def version(package: str) -> str:
    for found in distributions(name=package, path=[*map(str, _VENV.glob("lib/*/site-packages"))]):
        return found.version
    return str(json.loads((NODE_MODULES / package / "package.json").read_bytes())["version"])


def _install_python_packages() -> None:
    """toolmend is built anew each time, so that the frameworks get what a user would install."""
    python = str(_VENV / "bin" / "python")
    if not Path(python).exists():
        run_installer(_CACHE, sys.executable, "-m", "venv", "--without-pip", str(_VENV))
    wanted = ["--quiet", "--requirement", str(_HERE / "requirements.txt"), str(_CHECKOUT)]
    if shutil.which("uv"):
        run_installer(_CACHE, "uv", "pip", "install", "--python", python, "--reinstall-package", "toolmend", *wanted)
    else:
        run_installer(_CACHE, sys.executable, "-m", "pip", "--python", python, "install", *wanted)


def _install_node_packages() -> None:
    manifest = (_HERE / "package.json").read_bytes()
    installed = NODE_MODULES / ".installed.json"
    if installed.exists() and installed.read_bytes() == manifest:
        return
    (_CACHE / "package.json").write_bytes(manifest)
    run_installer(_CACHE, "npm", "install", "--no-audit", "--no-fund", "--loglevel=error")
    if not (NODE_MODULES / ".bin" / "node").exists():
        raise RuntimeError(f"npm skipped the install scripts. Turn ignore-scripts off and delete {NODE_MODULES}.")
    installed.write_bytes(manifest)
