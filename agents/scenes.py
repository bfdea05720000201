"""Tasks that an agent finishes only thanks to one of toolmend's features, and how to turn that feature off."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from agents import aws
from agents.bedrock import SignedInvalidCall
from agents.catalog import AGENTS, Agent
from agents.protocols import BEDROCK
from agents.providers import QWEN
from agents.streams import Json
from agents.troubles import FullContext, InvalidCall, RefusedPdf, SlowCall
from agents.upstream import Upstream

_WITHOUT = Path(__file__).with_name("without")
_IDLE_SECONDS = 15  # Above toolmend's interval between keep-alives, and below the slow call's time.

# Arguments for mitmdump.
SWITCHES = {
    "no-refit": ["--set=toolmend_refit=false"],
    "no-retries": ["--set=toolmend_retries=0"],
    "no-keep-alive": ["-s", str(_WITHOUT / "keep_alive.py")],
    "no-overflow": ["-s", str(_WITHOUT / "overflow.py")],
    "no-credentials": ["-s", str(_WITHOUT / "credentials.py")],
}


@dataclass(frozen=True)
class Scene:
    agent: Agent
    upstream: Callable[[Agent, Json, Path], Upstream]  # From the call that reads the token, and the working folder.
    switches: list[str]  # The scene must fail with each of them.
    options: list[str] = field(default_factory=list)  # For mitmdump, as is `environment`.
    environment: dict[str, str] = field(default_factory=dict)


def _impatient(codex: Agent) -> Agent:
    timeout = f"model_providers.m.stream_idle_timeout_ms={_IDLE_SECONDS * 1000}"
    return replace(codex, command=[*codex.command, "-c", timeout, "-c", "model_providers.m.stream_max_retries=0"])


def _resuming(codex: Agent) -> Agent:
    return replace(codex, provider=QWEN, resume=["resume", "--last"])


def _on_bedrock(claude: Agent) -> Agent:
    environment = aws.VARIABLES | {"CLAUDE_CODE_USE_BEDROCK": "1", "ANTHROPIC_BEDROCK_BASE_URL": "$url"}
    return replace(claude, protocol=BEDROCK, environment=environment)


SCENES = {
    "claude-code-invalid-call": Scene(AGENTS["claude-code"], InvalidCall, ["no-refit", "no-retries"]),
    "codex-invalid-call": Scene(AGENTS["codex-unknown-model"], InvalidCall, ["no-refit", "no-retries"]),
    "opencode-invalid-call": Scene(AGENTS["opencode"], InvalidCall, ["no-refit", "no-retries"]),
    "codex-slow-call": Scene(_impatient(AGENTS["codex"]), SlowCall, ["no-keep-alive"]),
    "codex-slow-call-to-qwen": Scene(_impatient(AGENTS["codex-to-qwen"]), SlowCall, ["no-keep-alive"]),
    "codex-overflow": Scene(_resuming(AGENTS["codex-named-to-qwen"]), FullContext, ["no-overflow"]),
    "codex-built-in-overflow": Scene(_resuming(AGENTS["codex-built-in"]), FullContext, ["no-overflow", "no-refit"]),
    "claude-code-pdf": Scene(AGENTS["claude-code-to-qwen"], RefusedPdf, ["no-refit"]),
    "claude-code-bedrock": Scene(
        _on_bedrock(AGENTS["claude-code"]),
        SignedInvalidCall,
        ["no-credentials", "no-retries"],
        options=["--set=keep_host_header=true", "--set=toolmend_provider=bedrock"],
        environment=aws.VARIABLES,
    ),
}
