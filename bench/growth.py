"""What ten times the reply, argument, history or tools costs, through Mender: python -m bench.growth [WORD]

Each figure is the ratio of the least CPU times of several runs. WORD picks the shapes whose name holds it.
"""

import gc
import json
import sys
from collections.abc import Callable
from functools import cache, partial
from itertools import count
from typing import Any

from bench.scanner import MARKDOWN, least_seconds, pieces, show
from toolmend import Mender

type Work = Callable[[], object]

_URL = "https://{}/v1/chat/completions"
_STRICT_HOST = "generativelanguage.googleapis.com"
_MOST = 12
_ROUNDS = 3
_SERIAL = count()
_CALL = '<tool_call>{"name": "save", "arguments": {"text": "a"}}</tool_call>'
_LINE = 'if (a < b) { print("</p>\\n"); }\n'


def _hermes(**arguments: Any) -> str:
    return f"<tool_call>{json.dumps({'name': 'save', 'arguments': arguments})}</tool_call>"


def _tags(text: str) -> str:
    return f"<tool_call><function=save><parameter=text>{text}</parameter></function></tool_call>"


# Each gives a reply of about 50 characters for each step of size.
REPLIES: dict[str, Callable[[int], str]] = {
    "Markdown": lambda size: MARKDOWN * (size // 20),
    "reasoning": lambda size: "<think>Is a < b? If so, the second loop can go.</think>" * size,
    "blank space after a call": lambda size: _CALL + " \n" * 25 * size,
    "an open backtick": lambda size: "A ` and " + "then a paragraph that goes on and on without end " * size,
    "many calls": lambda size: _CALL * size,
    "many drafts": lambda size: f"Maybe {_CALL}</think>" * (size // 2),
    "many broken calls": lambda size: '<tool_call>{"name": "save", oops}</tool_call> Again. ' * size,
    "many results": lambda size: _CALL + "<tool_response>It was saved, I think.</tool_response>" * size,
    "a long JSON string": lambda size: _hermes(text=_LINE * size),
    "a long JSON list": lambda size: _hermes(rows=[{"id": at, "tags": ["a", "b"]} for at in range(size)]),
    "a long Python list": lambda size: f"[save(rows={[{'id': at, 'tags': ['a', 'b']} for at in range(size)]})]",
    "a long value in tags": lambda size: _tags(_LINE * size),
    "end tags in a value": lambda size: _tags("A value ends with </parameter> unless text follows. " * size),
    "a long list of numbers": lambda size: _hermes(rows=[1] * 16 * size),
    "numbers where strings belong": lambda size: _hermes(words=[1] * 16 * size),
    "many keys": lambda size: _hermes(**{f"key_{at}": at for at in range(3 * size)}),
    "many parameters in tags": lambda size: _tags("".join(f"a</parameter><parameter=key_{at}>" for at in range(size))),
    "many calls in one fence": lambda size: (
        "```json\n" + '{"name": "save", "arguments": {"text": "a"}}\n' * size + "```"
    ),
    "many quoted calls": lambda size: f"Write `{_CALL}`. " * size,
    "many false starts": lambda size: "<tool_ [save {a <function= save( " * size,
    "one long word": lambda size: "save" * 12 * size,
    "one long line of data": lambda size: f"It gave {json.dumps({'rows': [[at, 'a', {}] for at in range(3 * size)]})}",
    "a call that never ends": lambda size: _hermes(text=_LINE * size)[:-20],
}


@cache
def _mender() -> Mender:
    return Mender()


def _tool(name: str) -> dict[str, Any]:
    rows = {"type": "array", "items": {"type": "object", "properties": {"id": {"type": ["integer", "null"]}}}}
    words = {"type": "array", "items": {"type": "string"}}
    schema: Any = {"type": "object", "properties": {"text": {"type": "string"}, "rows": rows, "words": words}}
    schema["properties"][name] = {"const": name}
    return {"type": "function", "function": {"name": name, "parameters": schema}}


def _request(messages: list[Any], tools: int = 0) -> bytes:
    declared = [_tool("save"), *(_tool(f"tool_{at}") for at in range(tools))]
    return json.dumps({"model": "m", "messages": messages, "tools": declared}).encode()


def _events(deltas: list[dict[str, Any]]) -> list[bytes]:
    choices: list[dict[str, Any]] = [*({"delta": each} for each in deltas), {"delta": {}, "finish_reason": "stop"}]
    return [f"data: {json.dumps({'choices': [{'index': 0, **each}]})}\n\n".encode() for each in choices]


def _document(message: dict[str, Any]) -> list[bytes]:
    return [json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()]


def _exchange(request: bytes, chunks: list[bytes], host: str = "llm.example") -> None:
    exchange = _mender().exchange(_URL.format(host), request)
    stream = exchange.reply_stream() if exchange else None
    if not exchange or not stream:
        raise RuntimeError("the request was not taken for one with tools")
    for chunk in chunks:
        stream.feed(chunk)
    stream.close()
    gave_up = [each for each in exchange.report.errors if "passed un" in each]
    if gave_up:
        raise RuntimeError(f"the cost means nothing: {gave_up[0]}")


def _text(write: Callable[[int], str], streamed: bool, size: int) -> Work:
    text = write(size)
    chunks = _events([{"content": each} for each in pieces(text, 16)]) if streamed else _document({"content": text})
    return partial(_exchange, _request([]), chunks)


def _structured(streamed: bool, size: int) -> Work:
    arguments = repr({"rows": [{"id": str(at), "tags": ["a", "b"]} for at in range(size)]})
    call = {"index": 0, "id": "call_1", "type": "function", "function": {"name": "save", "arguments": ""}}
    if not streamed:
        whole = call | {"function": {"name": "save", "arguments": arguments}}
        return partial(_exchange, _request([]), _document({"tool_calls": [whole]}))
    parts = [call, *({"index": 0, "function": {"arguments": each}} for each in pieces(arguments, 16))]
    return partial(_exchange, _request([]), _events([{"tool_calls": [each]} for each in parts]))


def _twins(streamed: bool, size: int) -> Work:
    """Structured calls, each of which also stands in the text."""
    functions = [{"name": "save", "arguments": json.dumps({"text": str(at)})} for at in range(size)]
    calls = [{"index": at, "id": f"call_{at}", "function": each} for at, each in enumerate(functions)]
    texts = [_hermes(text=str(at)) for at in reversed(range(size))]
    if not streamed:
        return partial(_exchange, _request([]), _document({"content": "".join(texts), "tool_calls": calls}))
    deltas: list[dict[str, Any]] = [*({"content": each} for each in texts), *({"tool_calls": [each]} for each in calls)]
    return partial(_exchange, _request([]), _events(deltas))


def _turn(calls: list[str], results: list[str]) -> list[Any]:
    made = [{"id": each, "type": "function", "function": {"name": "save", "arguments": "{}"}} for each in calls]
    answers = ({"role": "tool", "tool_call_id": each, "content": f"Saved as {each}."} for each in results)
    return [{"role": "assistant", "content": None, "tool_calls": made}, *answers]


HISTORIES: dict[str, Callable[[list[str]], list[Any]]] = {
    "sound": lambda ids: [message for each in ids for message in _turn([each], [each])],
    "wrong ids": lambda ids: [message for each in ids for message in _turn([each], ["other"])],
    "one id throughout": lambda ids: _turn(["same"], ["same"]) * len(ids),
    "one turn, results reversed": lambda ids: _turn(ids, ids[::-1]),
    "one turn, wrong ids": lambda ids: _turn(ids, [f"other_{each}" for each in ids]),
    "one turn, no results": lambda ids: _turn(ids, []),
    "results without calls": lambda ids: _turn([], ids),
}


def _history(write: Callable[[list[str]], list[Any]], size: int) -> Work:
    return partial(_exchange, _request(write([f"call_{at}" for at in range(size)])), _document({"content": _CALL}))


def _tools(host: str, size: int) -> Work:
    return partial(_exchange, _request([], size), _document({"content": MARKDOWN + _CALL}), host)


def _parameters(host: str, size: int) -> Work:
    """One tool, each of whose parameters refers to a definition of its own."""
    definitions = {f"kind_{at}": {"anyOf": [{"const": at}, {"type": "null"}]} for at in range(size)}
    schema = {"properties": {each: {"$ref": f"#/$defs/{each}"} for each in definitions}, "$defs": definitions}
    tools = [{"type": "function", "function": {"name": "save", "parameters": schema}}]
    request = json.dumps({"model": "m", "messages": [], "tools": tools}).encode()
    return _unseen(request, _document({"content": _hermes(**dict.fromkeys(definitions))}), host)


def _new_tools(host: str, size: int) -> Work:
    return _unseen(_request([], size), _document({"content": MARKDOWN + _CALL}), host)


def _unseen(request: bytes, chunks: list[bytes], host: str) -> Work:
    """Each run gives the schemas another description, so that no cache has them."""

    def work() -> None:
        described = b'"parameters": {"description": "%d", ' % next(_SERIAL)
        _exchange(request.replace(b'"parameters": {', described), chunks, host)

    return work


def shapes() -> dict[str, Callable[[int], Work]]:
    found: dict[str, Callable[[int], Work]] = {}
    for way, streamed in (("whole", False), ("streamed", True)):
        found |= {f"Reply, {way}: {name}": partial(_text, write, streamed) for name, write in REPLIES.items()}
        found[f"Reply, {way}: a structured call to repair"] = partial(_structured, streamed)
        found[f"Reply, {way}: many calls, both as text and structured"] = partial(_twins, streamed)
    found |= {f"History: {name}": partial(_history, write) for name, write in HISTORIES.items()}
    return found | {
        "Tools: left alone": partial(_tools, "llm.example"),
        "Tools: rewritten": partial(_tools, _STRICT_HOST),
        "Tools: rewritten, seen for the first time": partial(_new_tools, _STRICT_HOST),
        "Tools: parameters of one, seen for the first time": partial(_parameters, _STRICT_HOST),
    }


def growth(build: Callable[[int], Work], size: int = 100) -> float:
    """Ten small runs are timed as one, in turn with the large run, so that a slow spell falls on both."""
    small = build(size)
    large = build(10 * size)
    gc.collect()
    rounds = [(least_seconds(lambda: [small() for _ in range(10)], 1), least_seconds(large, 1)) for _ in range(_ROUNDS)]
    ten_small, one_large = map(min, zip(*rounds, strict=True))
    return float(10 * one_large / ten_small)


def rows(word: str = "") -> list[tuple[str, str, str, bool]]:
    """What grew tenfold, the figure, the target, and whether it holds."""
    ratios = {name: growth(build) for name, build in shapes().items() if word in name}
    return [(name, f"{ratio:.1f}×", f"≤{_MOST}×", ratio <= _MOST) for name, ratio in ratios.items()]


if __name__ == "__main__":
    show(rows(*sys.argv[1:2]))
