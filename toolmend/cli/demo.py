"""`toolmend demo`: a stand-in model on loopback, asked directly and then through the real proxy."""

import json
import tempfile
import threading
import urllib.request
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any

import click

from toolmend.proxy.launch import process

_SCHEMA = {
    "type": "object",
    "properties": {"city": {"type": "string"}, "days": {"type": "integer"}},
    "required": ["city"],
}
_REPLIES = {
    "A call written as text": 'Let me look. <tool_call>{"name": "weather", "arguments": {"city": "Oslo"}}</tool_call>',
    "Tags, typed by the tool's schema": (
        "<function=weather><parameter=city>Lima</parameter><parameter=days>3</parameter></function>"
    ),
    "An invented result, then a call with no marker": '{success: true}Un instant. Weather{"city": "Lyon"}',
    "A quoted example, which must stay text": 'Send `weather{"city": "Rome"}` to get a forecast.',
}


class _Model(BaseHTTPRequestHandler):
    """Streams back the reply that the question names, a few characters at a time."""

    def do_POST(self) -> None:
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        text = _REPLIES[request["messages"][0]["content"]]
        self.send_response(200)
        self.send_header("content-type", "text/event-stream")
        self.end_headers()
        deltas = [{"content": text[at : at + 5]} for at in range(0, len(text), 5)]
        for delta in [{"role": "assistant"}, *deltas, {}]:
            choice = {"index": 0, "delta": delta, "finish_reason": None if delta else "stop"}
            chunk = {"id": "demo", "object": "chat.completion.chunk", "choices": [choice]}
            self.wfile.write(f"data: {json.dumps(chunk)}\n\n".encode())
        self.wfile.write(b"data: [DONE]\n\n")

    def log_message(self, *arguments: Any) -> None:
        pass


def run_demo() -> None:
    with ThreadingHTTPServer(("127.0.0.1", 0), _Model) as model, tempfile.TemporaryDirectory() as folder:
        threading.Thread(target=model.serve_forever, daemon=True).start()
        direct = f"http://127.0.0.1:{model.server_port}"
        log = Path(folder, "log")
        try:
            with process.background(["--mode", f"reverse:{direct}", "--set", f"confdir={folder}"], log) as proxy:
                for title in _REPLIES:
                    click.secho(title, bold=True)
                    click.echo(f"  before  {_ask(direct, title)}\n  after   {_ask(proxy, title)}\n")
        except RuntimeError as error:
            raise click.ClickException(str(error)) from None
        finally:
            model.shutdown()
        click.secho("The proxy's log", bold=True)
        for line in log.read_text().splitlines():
            if "] toolmend " in line:
                click.echo("  " + line.partition("] ")[2])


def _ask(url: str, question: str) -> str:
    """What a client sees."""
    tool = {"type": "function", "function": {"name": "weather", "parameters": _SCHEMA}}
    body = {"model": "stand-in", "stream": True, "messages": [{"role": "user", "content": question}], "tools": [tool]}
    request = urllib.request.Request(
        f"{url}/v1/chat/completions", json.dumps(body).encode(), {"content-type": "application/json"}
    )
    with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=30) as response:
        choices = [json.loads(line[6:])["choices"][0] for line in response if line.startswith(b"data: {")]
    text = "".join(choice["delta"].get("content", "") for choice in choices)
    calls = [call["function"] for choice in choices for call in choice["delta"].get("tool_calls", [])]
    shown = ", ".join(f"{call['name']} {call['arguments']}" for call in calls) or "none"
    return f"text: {text!r}\n          calls: {shown}; finish reason: {choices[-1]['finish_reason']}"
