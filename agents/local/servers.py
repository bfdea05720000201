"""The real servers, each at its default address and settings. Only a network namespace of its own makes that safe."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import httpx2

from agents.local.install import MODEL, WORDING, program

NAME = "granite"
_START_SECONDS = 120
# Ollama takes a chat template in Go's syntax only. The two gaps are for the model's own words about tools.
_TEMPLATE = """<|start_of_role|>system<|end_of_role|>{{ if .System }}{{ .System }}

{{ end }}{{ if .Tools }}%s{{ range .Tools }}
{{ . }}{{ end }}%s{{ end }}<|end_of_text|>
{{ range .Messages }}{{ if eq .Role "tool" }}<|start_of_role|>user<|end_of_role|>
<tool_response>
{{ .Content }}
</tool_response><|end_of_text|>
{{ else if ne .Role "system" }}<|start_of_role|>{{ .Role }}<|end_of_role|>{{ .Content }}
{{- if .ToolCalls }}{{ range .ToolCalls }}<tool_call>
{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}
</tool_call>{{ end }}{{ end }}<|end_of_text|>
{{ end }}{{ end }}<|start_of_role|>assistant<|end_of_role|>"""


@contextmanager
def ollama(folder: Path) -> Iterator[str]:
    """Give its base URL."""
    command = str(program("ollama"))
    environment = {"HOME": str(folder / "ollama"), "OLLAMA_NO_CLOUD": "1"}
    modelfile = folder / "Modelfile"
    template = _TEMPLATE % tuple(json.loads(WORDING.read_bytes()))
    parameters = "PARAMETER stop <|end_of_text|>\nPARAMETER num_thread 1"  # Threads crawl on a busy machine.
    modelfile.write_text(f'FROM {MODEL}\nTEMPLATE """{template}"""\n{parameters}\n')
    with _serving([command, "serve"], environment, "http://127.0.0.1:11434/v1", folder) as url:
        subprocess.run([command, "create", NAME, "-f", modelfile], env=environment, check=True, capture_output=True)
        yield url


@contextmanager
def llama_server(folder: Path) -> Iterator[str]:
    with _serving([str(program("llama-server")), "-m", str(MODEL)], {}, "http://127.0.0.1:8080/v1", folder) as url:
        yield url


@contextmanager
def _serving(command: list[str], environment: dict[str, str], url: str, folder: Path) -> Iterator[str]:
    with (
        (folder / "server.log").open("wb") as log,
        subprocess.Popen(command, env=environment, stdout=log, stderr=log, start_new_session=True) as process,
    ):
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _answers(url):
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError(f"the server did not start; see {log.name}")
                time.sleep(0.2)
            yield url
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def _answers(url: str) -> bool:
    try:
        return httpx2.get(f"{url}/models", trust_env=False).is_success
    except httpx2.TransportError:
        return False
