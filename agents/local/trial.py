"""One run against one real server. The suite starts this module inside a new network namespace."""

import json
import sys
from collections.abc import Callable
from contextlib import AbstractContextManager
from dataclasses import asdict, replace
from functools import partial
from pathlib import Path

import toolmend
from agents import gateway
from agents.catalog import AGENTS
from agents.isolation import raise_loopback
from agents.local import servers
from agents.streams import Json
from agents.trial import run_agent
from agents.verdict import Verdict
from toolmend.report import Report

_OLLAMAS_CONTEXT = 4096
_PLACE = {"type": "object", "properties": {"town": {"type": "string"}}, "required": ["town"]}
_NESTED = {
    "type": "object",
    "properties": {"to": {"$ref": "#/$defs/Place"}},
    "required": ["to"],
    "$defs": {"Place": _PLACE},
}
_SHIP = {"type": "function", "function": {"name": "ship", "description": "Ship the parcel.", "parameters": _NESTED}}


def loop(
    serving: Callable[[Path], AbstractContextManager[str]], provider: str, folder: Path, *, is_on: bool
) -> Verdict:
    """A call with a nested argument, and its result. Off, the server is not recognised."""
    reports: list[Report] = []
    client = toolmend.http_client(provider=None if is_on else "generic", on_report=reports.append, retries=0)
    messages: list[Json] = [{"role": "user", "content": "Ship the parcel to Leeds."}]
    with serving(folder) as url, client:

        def ask() -> Json:
            request = {"model": servers.NAME, "messages": messages, "tools": [_SHIP], "temperature": 0}
            reply = client.post(f"{url}/chat/completions", json=request | {"max_tokens": 80})
            message: Json = reply.raise_for_status().json()["choices"][0]["message"]
            return message

        messages.append(ask())
        calls = messages[-1].get("tool_calls") or []
        made = [json.loads(each["function"]["arguments"]) for each in calls]
        if made != [{"to": {"town": "Leeds"}}]:
            return Verdict(False, f"it sent {json.dumps(made or messages[-1]['content'])}")
        messages.append({"role": "tool", "tool_call_id": calls[0]["id"], "content": "Shipped. The receipt is 7319."})
        messages.append({"role": "user", "content": "What is the receipt's number?"})
        if "7319" not in (answer := ask()["content"] or ""):
            return Verdict(False, f"it answered {json.dumps(answer)}")
    if reports[-1].provider != provider:
        return Verdict(False, f"it got the rules of {reports[-1].provider}")
    return Verdict(True)


def claude_code(folder: Path, *, is_on: bool) -> Verdict:
    """Ollama evaluates the agent's whole first request. So small a model cannot be asked to do its task as well."""
    claude = AGENTS["claude-code"]
    agent = replace(
        claude,
        command=["claude", "--model", f"ollama/{servers.NAME}", "--max-turns", "1", "-p"],
        environment=claude.environment | {"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "60", "API_TIMEOUT_MS": "3000000"},
        seconds=3000,
    )
    (folder / "project").mkdir()
    with servers.ollama(folder), gateway.started([] if is_on else ["--no-refit"], {}, folder) as url:
        run_agent(agent, folder, url)
    reports = [json.loads(line) for line in (folder / "report.jsonl").read_text().splitlines()]
    tokens = max((attempt["input_tokens"] or 0 for each in reports for attempt in each["attempts"]), default=0)
    was_cut = "truncating input" in (folder / "server.log").read_text()
    return Verdict(tokens > _OLLAMAS_CONTEXT and not was_cut, f"Ollama evaluated {tokens} tokens")


SCENES: dict[str, Callable[..., Verdict]] = {
    "ollama": partial(loop, servers.ollama, "ollama"),
    "llama-server": partial(loop, servers.llama_server, "llama.cpp"),
    "claude-code-to-ollama": claude_code,
}

if __name__ == "__main__":
    name, side, place = sys.argv[1:]
    raise_loopback()
    print(json.dumps(asdict(SCENES[name](Path(place), is_on=side == "with"))))
