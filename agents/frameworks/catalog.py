"""How each framework is run. docs/guides/frameworks.md quotes the programs and the launchers."""

from dataclasses import dataclass
from pathlib import Path

from agents.protocols import CHAT, RESPONSES, Protocol

PROGRAMS = Path(__file__).with_name("programs")


@dataclass(frozen=True)
class Framework:
    package: str
    program: str
    protocol: Protocol  # The upstream's.
    launcher: str = ""  # The words before the program, in which $url is the upstream. Without any, it runs in process.
    bare_launcher: str = ""  # The same for the run without repairs.


_RUN = "toolmend run"
_GATEWAY = "toolmend run --upstream vllm=$url/v1"

FRAMEWORKS = {
    "pydantic-ai": Framework("pydantic-ai-slim", "pydantic_ai_loop.py", CHAT),
    "langchain": Framework("langchain", "langchain_loop.py", CHAT),
    "openai-agents": Framework("openai-agents", "openai_agents_loop.py", RESPONSES),
    "litellm": Framework("litellm", "litellm_loop.py", CHAT),
    "vercel-chat": Framework("ai", "vercel_chat.mjs", CHAT, f"{_RUN} --"),
    "vercel-responses": Framework("ai", "vercel_responses.mjs", RESPONSES, f"{_RUN} --"),
    "vercel-gateway": Framework("ai", "vercel_gateway.mjs", CHAT, f"{_GATEWAY} --", f"{_GATEWAY} --observe --"),
}
