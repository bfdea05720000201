"""A project's folder outside the checkout, whose commands see none of the machine's settings."""

import secrets
import shutil
from dataclasses import dataclass
from pathlib import Path

from agents.frameworks.install import NODE_MODULES, PATH
from agents.frameworks.upstream import TOKEN_FILE
from agents.processes import run_and_end_all

_SECONDS = 300
_NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "LANGSMITH_TRACING": "false",
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "OPENAI_AGENTS_DISABLE_TRACING": "1",
    "OTEL_SDK_DISABLED": "true",
}


@dataclass(frozen=True)
class Outcome:
    status: int | None  # None if the time ran out.
    output: str


class Workspace:
    """A copy of `template` in `folder`, with a random token in a file."""

    def __init__(self, template: Path, folder: Path) -> None:
        self.token = secrets.token_hex(12)
        self.project = folder / "project"
        self._folder = folder
        shutil.copytree(template, self.project)
        (self.project / TOKEN_FILE).write_text(self.token)
        (self.project / "node_modules").symlink_to(NODE_MODULES)
        (folder / "home").mkdir()

    def run(self, name: str, command: list[str], upstream: str, **variables: str) -> Outcome:
        """The output is kept in `name`.log too."""
        log = self._folder / f"{name}.log"
        environment = {
            "PATH": PATH,
            "HOME": str(self._folder / "home"),
            "OPENAI_BASE_URL": f"{upstream}/v1",
            "OPENAI_API_KEY": "dummy",
            **_NO_TELEMETRY,
            **variables,
        }
        with log.open("wb") as output:
            status = run_and_end_all(command, self.project, environment, output, _SECONDS)
        return Outcome(status, log.read_text(errors="replace"))
