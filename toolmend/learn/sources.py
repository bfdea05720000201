"""A chat template from a file or a server, as a function that renders conversations."""

import json
import re
import subprocess
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import httpx2

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.learn import CannotLearn
from toolmend.rules.source import decode

# Each conversation has `messages` and `tools`. Each result has its `text`, or an `error`.
type Renderer = Callable[[list[Json]], list[Json]]

RENDER_SECONDS = 10
_LOAD_SECONDS = 300  # Ollama loads a model before it renders.
_LARGEST = 16 << 20  # A tokenizer_config.json may list thousands of tokens.
_GO_TEMPLATE = re.compile(r"\{\{-? *(?:(?:if|range|with) +)?\.[A-Z]")


def from_file(file: Path) -> Renderer:
    """For a Jinja template, or for JSON with a `chat_template`."""
    try:
        with file.open("rb") as stream:
            text = decode(_within_limit(stream.read(_LARGEST + 1)))
    except OSError as error:
        raise CannotLearn(f"it cannot be read: {error.strerror}") from None
    except UnicodeDecodeError as error:
        raise CannotLearn(f"it is not UTF-8 (at byte {error.start})") from None
    if file.suffix.lower() != ".json" and not re.match(r'\s*\{\s*"', text):
        return _jinja(text)
    try:
        return _from_config(json.loads(text))
    except (ValueError, RecursionError) as error:
        raise CannotLearn(f"it is not JSON: {error}") from None


def from_server(url: str, model: str) -> Renderer:
    """llama.cpp gives its template. Ollama's are written in Go or built in, so it is asked to render them itself."""
    root = url.rstrip("/").removesuffix("/v1").removesuffix("/props")
    status, properties = _ask(f"{root}/props", params={"model": model} if model else None)
    if status == 200 and "chat_template" in properties:
        return _from_config(properties)
    if status not in (200, 404):
        raise CannotLearn(f"/props answered {status}: {_message(properties)}")
    if _ask(f"{root}/api/version")[0] != 200:
        raise CannotLearn("it is neither llama.cpp nor Ollama; give the model's chat template as a file")
    if not model:
        raise CannotLearn("Ollama has many models; name one with --model")
    return partial(_render_by_ollama, root, model)


def _from_config(config: Any) -> Renderer:
    template = config.get("chat_template") if isinstance(config, dict) else None
    if isinstance(template, list):
        by_name = {jsonio.string(each, "name"): each.get("template") for each in jsonio.objects(template)}
        template = by_name.get("tool_use") or by_name.get("default")
    if not isinstance(template, str):
        raise CannotLearn("it has no chat_template; newer models keep theirs in chat_template.jinja")
    return _jinja(template)


def _jinja(template: str) -> Renderer:
    if not template.strip():
        raise CannotLearn("the template is empty")
    if "{%" not in template and _GO_TEMPLATE.search(template):
        raise CannotLearn("this is a Go template, which only Ollama can render; give its URL and --model")
    return partial(_render_in_sandbox, template)


def _render_in_sandbox(template: str, conversations: list[Json]) -> list[Json]:
    contexts = [{"bos_token": "", "eos_token": "", "add_generation_prompt": False} | each for each in conversations]
    command = [sys.executable, "-P", str(Path(__file__).with_name("sandbox.py"))]
    try:
        ended = subprocess.run(
            command, input=json.dumps([template, contexts]).encode(), capture_output=True, timeout=RENDER_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise CannotLearn(f"the template ran for more than {RENDER_SECONDS} seconds") from None
    if ended.returncode:
        raise CannotLearn(f"rendering the template failed: {ended.stderr.decode(errors='replace').strip()[-200:]}")
    return jsonio.objects(json.loads(ended.stdout))


def _render_by_ollama(root: str, model: str, conversations: list[Json]) -> list[Json]:
    results: list[Json] = []
    for conversation in conversations:
        # One token at most, should an Ollama that does not know the debug flag run the model.
        request = {"model": model, "stream": False, "_debug_render_only": True, "options": {"num_predict": 1}}
        status, reply = _ask(f"{root}/api/chat", body=request | conversation)
        text = jsonio.string(jsonio.child(reply, "_debug_info"), "rendered_template")
        if status != 200:
            results.append({"error": f"Ollama answered {status}: {_message(reply)}"})
        elif not text:
            raise CannotLearn("this Ollama does not show its prompts; give the model's Jinja template as a file")
        else:
            results.append({"text": text})
    return results


def _ask(url: str, *, params: Json | None = None, body: Json | None = None) -> tuple[int, Json]:
    content = b""
    timeout = _LOAD_SECONDS if body else RENDER_SECONDS
    try:
        with httpx2.stream("POST" if body else "GET", url, params=params, json=body, timeout=timeout) as response:
            for chunk in response.iter_bytes():
                content = _within_limit(content + chunk)
    except (httpx2.HTTPError, httpx2.InvalidURL) as error:
        raise CannotLearn(f"the server did not answer: {error}") from None
    reply = jsonio.parsed(content)
    return response.status_code, reply if isinstance(reply, dict) else {}


def _message(reply: Json) -> str:
    return (jsonio.string(reply, "error") or jsonio.string(jsonio.child(reply, "error"), "message"))[:300]


def _within_limit(content: bytes) -> bytes:
    if len(content) > _LARGEST:
        raise CannotLearn("it is larger than 16 MiB, so it is no template")
    return content
