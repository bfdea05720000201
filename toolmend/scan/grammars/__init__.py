"""The grammars of a call's body. Each returns None where the text does not start like it."""

from collections.abc import Callable

from toolmend.rules.dialect import Body
from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor
from toolmend.scan.grammars import json_call, key_values, named_json, python_call, tag_pairs
from toolmend.scan.grammars.reading import Enclosure, Reading

GRAMMARS: dict[str, Callable[[Body, Cursor, int, Enclosure], Reading | None]] = {
    "json-call": json_call.read,
    "named-json": named_json.read,
    "tag-pairs": tag_pairs.read,
    "key-values": key_values.read,
    "python-call": python_call.read,
}


def heads(body: Body, *, alone: bool = False) -> tuple[str, ...]:
    """The texts with which `body` can start. An empty one stands for a tool's name."""
    if body.header:
        return body.header.heads
    if body.grammar == "json-call":
        return ("{", "[")
    return ("[",) if alone and body.brackets else ("[", "", "#", *body.peel)


def start(body: Body) -> str:
    """An expression that matches wherever `body` starts with no opener before it, or still may."""
    if body.grammar == "json-call":
        return json_call.start(body, marked=False).source(partial=True)
    if body.grammar == "python-call":
        return python_call.START.source(partial=True)
    if body.grammar == "key-values":
        return body.header.source(partial=True)
    ahead = "|".join(each.source(partial=True) for each in _following(body))
    return rf"(?:{body.header.source(partial=True)})\s*+(?:{ahead})"


def starts_with_name(body: Body) -> bool:
    """Whether `body` always starts with a declared tool's name."""
    return bool(body.header) and all(pattern.startswith("{tool}") for pattern in body.header.patterns)


def heads_besides_names(body: Body) -> tuple[str, ...]:
    """The heads of a lone `body`, but for one that surely stands for a declared name."""
    by_name = starts_with_name(body) or not body.header
    return tuple(head for head in heads(body, alone=True) if head or not by_name)


def landmarks(body: Body) -> tuple[str, ...]:
    """Texts of which one follows the name in `body`."""
    return tuple(head for each in _following(body) for head in each.heads) if body.header else ("(",)


def _following(body: Body) -> list[Template]:
    if body.grammar == "key-values":
        return [Template([body.equals, "\n"]), body.end]
    return [body.pair, body.end] if body.pair else [Template(["{"])]
