"""The other proxies, each installed once into an environment of its own in the user's cache folder."""

import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Peer:
    package: str
    version: str
    extras: str = ""

    @property
    def folder(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        return cache / "toolmend-bench" / f"{self.package}-{self.version}-{sys.implementation.cache_tag}"

    def program(self, name: str) -> str:
        return str(self.folder / "bin" / name)

    def install(self) -> None:
        """Raises RuntimeError if pip fails."""
        done = self.folder / "installed"
        if done.exists():
            return
        print(f"Installing {self.package} into {self.folder}; this happens once.", file=sys.stderr)
        requirement = f"{self.package}{self.extras}=={self.version}"
        for command in (
            [sys.executable, "-m", "venv", "--clear", str(self.folder)],
            [self.program("python"), "-m", "pip", "install", "--quiet", requirement],
        ):
            if subprocess.run(command, stdin=subprocess.DEVNULL, stdout=sys.stderr).returncode:
                raise RuntimeError(f"{requirement} could not be installed; --no-peers runs without it")
        done.touch()


LITELLM = Peer("litellm", "1.108.22", "[proxy]")
FORGE = Peer("forge-guardrails", "0.10.0")
