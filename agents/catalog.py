"""How each agent is started, and the call that the scripted model writes for it.

In every string, $url stands for the proxy and $file for the file that holds the token.
"""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from string import Template

from agents.protocols import ANTHROPIC, CHAT, GEMINI, RESPONSES, Protocol
from agents.providers import GOOGLE, QWEN, Provider
from agents.streams import Json


@dataclass(frozen=True)
class Agent:
    package: str
    protocol: Protocol
    command: list[str]  # The prompt is added as the last word.
    environment: dict[str, str]
    tool: str
    arguments: dict[str, str]
    files: dict[str, str] = field(default_factory=dict)  # By their paths below HOME.
    provider: Provider | None = None  # Behind the gateway. Without one, the upstream speaks the agent's protocol.
    resume: list[str] = field(default_factory=list)  # These words follow the command for a second turn, if one fails.
    seconds: float = 120  # For a turn.

    @property
    def way(self) -> str:
        return self.protocol.title + (f" to {self.provider.protocol.title}" if self.provider else "")

    def reading(self, file: Path) -> Json:
        """The call that reads a file."""
        arguments = {key: Template(value).substitute(file=file) for key, value in self.arguments.items()}
        return {"name": self.tool, "arguments": arguments}


_CODEX_EXEC = ["codex", "exec", "--skip-git-repo-check"]
_CODEX_PROVIDER = 'model_providers.m={name="m",base_url="$url/v1",env_key="OPENAI_API_KEY",wire_api="responses"}'
_CODEX = Agent(
    package="@openai/codex",
    protocol=RESPONSES,
    command=[*_CODEX_EXEC, "-c", "model_provider=m", "-c", _CODEX_PROVIDER],
    environment={"OPENAI_API_KEY": "dummy"},
    tool="exec",
    arguments={"input": "text(await tools.exec_command({cmd: 'cat $file'}))"},
)
_GEMINI_SETTINGS = {
    "security": {"auth": {"selectedType": "gemini-api-key"}},
    "privacy": {"usageStatisticsEnabled": False},
}
_OPENCODE_PROVIDER = {
    "npm": "@ai-sdk/openai-compatible",
    "options": {"baseURL": "$url/v1", "apiKey": "dummy"},
    "models": {"m": {}},
}

AGENTS = {
    "claude-code": Agent(
        package="@anthropic-ai/claude-code",
        protocol=ANTHROPIC,
        command=["claude", "-p"],
        environment={"ANTHROPIC_BASE_URL": "$url", "ANTHROPIC_API_KEY": "dummy"},
        tool="Read",
        arguments={"file_path": "$file"},
    ),
    "codex": _CODEX,
    "codex-unknown-model": replace(
        _CODEX, command=[*_CODEX.command, "-m", "qwen3-coder"], tool="exec_command", arguments={"cmd": "cat $file"}
    ),
    "codex-built-in": replace(
        _CODEX, command=[*_CODEX_EXEC, "-c", 'openai_base_url="$url/v1"'], environment={"CODEX_API_KEY": "dummy"}
    ),
    "gemini-cli": Agent(
        package="@google/gemini-cli",
        protocol=GEMINI,
        command=["gemini", "--skip-trust", "-m", "gemini-2.5-flash", "-p"],
        environment={"GOOGLE_GEMINI_BASE_URL": "$url", "GEMINI_API_KEY": "dummy"},
        tool="read_file",
        arguments={"file_path": "$file"},
        files={".gemini/settings.json": json.dumps(_GEMINI_SETTINGS)},
    ),
    "opencode": Agent(
        package="opencode-ai",
        protocol=CHAT,
        command=["opencode", "run", "-m", "m/m"],
        environment={"OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_AUTOUPDATE": "1"},
        tool="read",
        arguments={"filePath": "$file"},
        files={".config/opencode/opencode.json": json.dumps({"provider": {"m": _OPENCODE_PROVIDER}})},
    ),
    "qwen-code": Agent(
        package="@qwen-code/qwen-code",
        protocol=CHAT,
        command=["qwen", "--auth-type", "openai", "-p"],
        environment={"OPENAI_BASE_URL": "$url/v1", "OPENAI_API_KEY": "dummy", "OPENAI_MODEL": "m"},
        tool="read_file",
        arguments={"file_path": "$file"},
    ),
}


def _through_gateway(provider: Provider) -> dict[str, Agent]:
    """An agent sends other requests for its default model than for one that it does not know."""
    claude = AGENTS["claude-code"]
    model = f"{provider.name}/{provider.model}"
    agents = {
        "claude-code": claude,
        "claude-code-named": replace(claude, command=["claude", "--model", model, "-p"]),
        "codex": _CODEX,
        "codex-named": replace(AGENTS["codex-unknown-model"], command=[*_CODEX.command, "-m", model]),
    }
    return {f"{name}-to-{provider.name}": replace(agent, provider=provider) for name, agent in agents.items()}


AGENTS |= _through_gateway(QWEN) | _through_gateway(GOOGLE)
AGENTS["gemini-cli-to-qwen"] = replace(AGENTS["gemini-cli"], provider=QWEN)
AGENTS["gemini-cli-named-to-qwen"] = replace(
    AGENTS["gemini-cli-to-qwen"], command=["gemini", "--skip-trust", "-m", f"{QWEN.name}/{QWEN.model}", "-p"]
)
