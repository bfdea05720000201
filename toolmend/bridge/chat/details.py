"""OpenRouter's `reasoning_details`, which it streams in fragments and wants back whole."""

from toolmend import jsonio
from toolmend.jsonio import Json

_TEXT_KEYS = {"reasoning.text": "text", "reasoning.summary": "summary"}


def assembled(fragments: list[Json]) -> list[Json]:
    """A signature is for a block's whole text, and comes in its last fragment."""
    blocks: list[list[Json]] = []
    for fragment in fragments:
        if blocks and _continues(blocks[-1][-1], fragment):
            blocks[-1].append(fragment)
        else:
            blocks.append([fragment])
    return [_joined(block) for block in blocks]


def _continues(last: Json, fragment: Json) -> bool:
    if jsonio.string(fragment, "type") not in _TEXT_KEYS or last.get("signature"):
        return False
    return all(last.get(key) == fragment.get(key) for key in ("type", "index"))


def _joined(fragments: list[Json]) -> Json:
    first, *rest = fragments
    if not rest:
        return first
    block = first | {key: value for each in rest for key, value in each.items() if value}
    key = _TEXT_KEYS[first["type"]]
    block[key] = "".join(jsonio.string(each, key) for each in fragments)
    return block
