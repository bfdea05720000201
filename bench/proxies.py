"""Start each proxy in front of the stand-in model, talk to it, and read what it has used."""

import json
import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection, HTTPResponse
from pathlib import Path

import psutil

from agents import aws
from bench import bedrock
from bench.peers import FORGE, LITELLM
from bench.traffic import CALL, PATH, Scene, WrongAnswer
from bench.upstream import Upstream
from toolmend.proxy.launch.process import listening, reserved_port

TOOLMEND = "toolmend"
GATEWAY = "toolmend's gateway"
BARE = "bare mitmdump"
LITELLM_PROXY = "LiteLLM"
PEERS = (LITELLM_PROXY, "forge")
# The gateway and LiteLLM both send each of these models' requests to the stand-in, in that protocol.
GATEWAY_MODELS = {"Chat": "generic/m", "Responses": "openai/gpt-5.6", "Anthropic": "anthropic/claude-opus-5"}
SECONDS_TO_WAIT = 180

_ROOT = Path(__file__).parents[1]
_KEY = "sk-only-for-this-benchmark"
_LITELLM_SETTINGS = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_TELEMETRY": "False",
    "LITELLM_LOG": "ERROR",
    "LITELLM_USE_CHAT_COMPLETIONS_URL_FOR_ANTHROPIC_MESSAGES": "true",
}


@dataclass(frozen=True)
class Proxy:
    name: str
    port: int
    process: psutil.Process

    def cpu_seconds(self) -> float:
        return sum(times.user + times.system for times in map(psutil.Process.cpu_times, self._processes()))

    def megabytes(self) -> float:
        return sum(each.memory_info().rss for each in self._processes()) / 1e6

    def connect(self) -> closing[HTTPConnection]:
        return closing(HTTPConnection("127.0.0.1", self.port, timeout=SECONDS_TO_WAIT))

    def send(
        self, connection: HTTPConnection, request: bytes, path: str = PATH, headers: dict[str, str] | None = None
    ) -> HTTPResponse:
        if self.name == LITELLM_PROXY and path == bedrock.INVOKE_MODEL.path:  # It takes its own key, and signs.
            path = f"/bedrock{path}"
            headers = None
        headers = {"content-type": "application/json", "authorization": f"Bearer {_KEY}"} | (headers or {})
        if self.name == "forge":  # It serves one request on each connection, and fails on a list of types.
            connection.close()
            headers["connection"] = "close"
            request = request.replace(b'["string","null"]', b'"string"')
        connection.request("POST", path, request, headers)
        return connection.getresponse()

    def ask(
        self, request: bytes, times: int = 1, path: str = PATH, headers: dict[str, str] | None = None
    ) -> list[bytes]:
        with self.connect() as connection:
            return [self.send(connection, request, path, headers).read() for _ in range(times)]

    def check(self, scene: Scene, bodies: Sequence[bytes]) -> None:
        try:
            for body in set(bodies):
                scene.check(body, lifts=self.name in (TOOLMEND, "forge"))
        except WrongAnswer as error:
            raise WrongAnswer(f"{self.name} gave {error}") from None

    def _processes(self) -> list[psutil.Process]:
        return [self.process, *self.process.children(recursive=True)]


class Rig:
    """`home` is the home folder of every proxy, so that none reads the user's settings."""

    def __init__(self, upstream: Upstream, home: Path, *, peers: bool) -> None:
        self.upstream = upstream
        self._home = home
        self.names = [TOOLMEND, BARE, *(PEERS if peers else ())]
        self._running: list[Proxy] = []
        self._stack = ExitStack()
        self._warm = False

    def running(self) -> list[Proxy]:
        """All the proxies, which the sections that need no fresh ones share."""
        if not self._running:
            self._running = [self._stack.enter_context(self.started(name)) for name in self.names]
        return self._running

    def close(self) -> None:
        self._stack.close()

    def started(self, name: str, *arguments: str) -> AbstractContextManager[Proxy]:
        """A fresh process. Raises RuntimeError if it does not start."""
        if not self._warm:  # The very first start writes bytecode and mitmproxy's certificate.
            with self._process(TOOLMEND) as proxy:
                proxy.check(CALL, proxy.ask(CALL.request()))
            self._warm = True
        return self._process(name, *arguments)

    @contextmanager
    def _process(self, name: str, *arguments: str) -> Iterator[Proxy]:
        settings = {"PATH": os.environ["PATH"], "HOME": str(self._home), **_LITELLM_SETTINGS, **aws.VARIABLES}
        settings |= dict.fromkeys(("OPENAI_API_KEY", "ANTHROPIC_API_KEY"), _KEY)
        with reserved_port() as port:
            log = self._home / f"{port}.log"
            command = [*self._command(name, port), *arguments]
            with listening(name, command, port, log, seconds=SECONDS_TO_WAIT, env=settings, cwd=self._home) as pid:
                yield Proxy(name, port, psutil.Process(pid))

    def _command(self, name: str, port: int) -> list[str]:
        url = f"http://127.0.0.1:{self.upstream.port}"
        address = ["--host", "127.0.0.1", "--port", str(port)]
        if name == "forge":
            return [FORGE.program("python"), "-m", "forge.proxy", "--backend-url", url, "--backend", "openai", *address]
        if name == LITELLM_PROXY:
            model = {"model": "openai/m", "api_base": f"{url}/v1", "api_key": _KEY}
            routes = {
                "m": model,
                GATEWAY_MODELS["Chat"]: model | {"use_chat_completions_api": True},
                GATEWAY_MODELS["Responses"]: model | {"model": "openai/responses/gpt-5.6"},
                GATEWAY_MODELS["Anthropic"]: model | {"model": GATEWAY_MODELS["Anthropic"], "api_base": url},
                bedrock.MODEL: {"model": f"bedrock/{bedrock.MODEL}", "api_base": url},
            }
            settings = {
                "model_list": [{"model_name": name, "litellm_params": each} for name, each in routes.items()],
                "litellm_settings": {"telemetry": False},
                "general_settings": {"master_key": _KEY},
            }
            file = self._home / "litellm.yaml"
            file.write_text(json.dumps(settings))
            return [LITELLM.program("litellm"), "--config", str(file), *address]
        script = _ROOT / ("bench/bare.py" if name == BARE else "addon.py")
        mitmdump = [sys.executable, "-c", "from mitmproxy.tools.main import mitmdump; mitmdump()"]
        if name == GATEWAY:
            return [
                *mitmdump,
                "-q",
                "-s",
                str(script),
                "--mode",
                f"regular@127.0.0.1:{port}",
                *(f"--set=toolmend_upstream={each.partition('/')[0]}={url}/v1" for each in GATEWAY_MODELS.values()),
            ]
        return [*mitmdump, "-q", "-s", str(script), "--mode", f"reverse:{url}@127.0.0.1:{port}"]


def in_turn[T](items: Sequence[T], round_number: int) -> list[T]:
    """Each round starts with another, so that none always follows the same one."""
    at = round_number % len(items)
    return [*items[at:], *items[:at]]
