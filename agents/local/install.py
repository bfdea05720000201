"""Install the two servers from conda-forge, and the model from Hugging Face, into the user's cache folder."""

import sys
from pathlib import Path

from agents import install as agents
from agents.install import CACHE, run_installer

_CACHE = CACHE / "local"
_PACKAGES = {"ollama": "ollama=0.24.0=cpu*", "llama-server": "llama.cpp=9222=cpu*"}
MODEL = _CACHE / "granite.gguf"
WORDING = _CACHE / "wording.json"


def program(name: str) -> Path:
    return _CACHE / name / "bin" / name


def install() -> None:
    """Raises RuntimeError if an installer is missing or fails."""
    agents.install()
    _CACHE.mkdir(parents=True, exist_ok=True)
    for name, package in _PACKAGES.items():
        if not program(name).exists():
            run_installer(_CACHE, "micromamba", "create", "-yq", "-p", str(_CACHE / name), "-c", "conda-forge", package)
    if not MODEL.exists():
        python = str(_CACHE / "venv" / "bin" / "python")
        run_installer(_CACHE, sys.executable, "-m", "venv", "venv")
        run_installer(_CACHE, python, "-m", "pip", "install", "--quiet", "gguf", "huggingface_hub")
        run_installer(_CACHE, python, str(Path(__file__).with_name("make_model.py")), "unfinished.gguf", str(WORDING))
        (_CACHE / "unfinished.gguf").rename(MODEL)
