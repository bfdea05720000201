"""The places in a request that a provider's error names.

Wordings differ, but most errors give a path, such as `messages[1].content`, or a name, such as 'cache_control'. Both
are looked up in the request that was sent, so only what is really there can be found.
"""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import Any

from toolmend.mend.retry.places import Path, Place, RequestMap
from toolmend.rules.errors import Part, Presence, canonical
from toolmend.schema.walk import BY_NAME

# pydantic prints a path as a tuple, and older versions of it with arrows.
_LISTED_PATH = re.compile(r"""[(\[]((?:["'][^"'\n]{1,200}["']|\d+)(?:, ?(?:["'][^"'\n]{1,200}["']|\d+))++),?[)\]]""")
_PATH = re.compile(r"""(?<![\w$-])[\w$-]++(?:[./][\w$-]++|\[["']?[\w$-]*+["']?\])++""")
_LINK = re.compile(r"https?://\S+")  # The path of a page of the manual is none of the request's.
_STEP = re.compile(r"[\w$-]+")
_WORD = re.compile(r"""(?P<quote>["'`\[])?(?P<word>[\w$][\w$-]*+)""")
_IDENTIFIER = re.compile(r"[_$\d]|[a-z][A-Z]")
_LABELS = frozenset(("field", "fields", "parameter", "param", "keyword", "key", "property", "properties", "argument"))
# Names in requests that errors also use as words. They count only in quotes, or beside one of the labels.
_ORDINARY = frozenset(
    [
        "arguments",
        "assistant",
        "content",
        "contains",
        "custom",
        "data",
        "default",
        "description",
        "detail",
        "else",
        "error",
        "format",
        "function",
        "functions",
        "id",
        "if",
        "include",
        "index",
        "input",
        "items",
        "maximum",
        "message",
        "messages",
        "metadata",
        "minimum",
        "model",
        "n",
        "name",
        "not",
        "output",
        "parameters",
        "parts",
        "pattern",
        "prompt",
        "properties",
        "provider",
        "request",
        "required",
        "response",
        "source",
        "status",
        "stop",
        "store",
        "stream",
        "summary",
        "text",
        "then",
        "title",
        "tool",
        "tools",
        "type",
        "url",
        "user",
        "value",
    ]
)
_IS_MISSING = re.compile(
    r"\brequired\b|\bmissing\b|must be (?:provided|specified|present)|(?:cannot be|is) empty", re.I
)
_ENCLOSING = (Part.MEDIUM, Part.REASONING, Part.CONTENT, Part.SETTING, Part.OUTPUT_FORMAT)
_BROAD = (Part.TOOL, Part.SCHEMA, Part.CONVERSATION, Part.MESSAGE)
_FIELD_OF = {
    **dict.fromkeys((Part.TOOL, Part.TOOL_TYPE), Part.TOOL_FIELD),
    **dict.fromkeys((Part.MESSAGE, Part.CONTENT_PART, Part.MESSAGE_FIELD), Part.MESSAGE_FIELD),
    Part.SCHEMA: Part.KEYWORD,
}
_MOST_PATHS = 20
_MOST_PLACES = 200  # For one name or path. Any more would be their like.


def named_places(text: str, request: RequestMap) -> list[list[Place]]:
    """In ranks, the surest first: names within a path, paths, marked names, plain words, and larger parts."""
    text = _LINK.sub(";", text)
    text = _LISTED_PATH.sub(lambda listed: ".".join(_STEP.findall(listed[1])), text).replace(" -> ", ".")
    paths = [_STEP.findall(each) for each in dict.fromkeys(_PATH.findall(text))][:_MOST_PATHS]
    marked, plain = _names_in(_PATH.sub(";", text))
    marked += [steps[-1] for steps in paths if steps[-1] not in _ORDINARY]
    is_missing = bool(_IS_MISSING.search(text))
    at_paths: list[Place] = []
    absent: list[Place] = []
    for steps in paths:
        for path, rest in _follow(request.body, steps):
            place = _innermost(request, path)
            at_paths += filter(None, [place])
            if place and is_missing and place.path == path:
                absent += _absent(request, place, [rest] if rest else marked)
    by_name = _lookup(request, marked)
    by_word = _lookup(request, plain)
    pointed_at = {place.path for place in at_paths}
    within = [place for place in by_name + by_word if _lies_within(place.path, pointed_at)]
    around = [each for place in at_paths for each in _enclosing(request, place)]
    ranks = [[*dict.fromkeys(rank)] for rank in (within + absent, at_paths, by_name, by_word)]
    broad = [place for rank in ranks for place in rank if place.part in _BROAD]
    if is_missing:
        broad = _absent_anywhere(request, _STEP.findall(text)) + broad
    return [*([place for place in rank if place.part not in _BROAD] for rank in ranks), around + broad]


def _names_in(text: str) -> tuple[list[str], list[str]]:
    """The words that are marked as names, by quotes, by their spelling or by a label, and the plain ones."""
    found = list(_WORD.finditer(text))
    words = [each["word"] for each in found]
    marked = [f"{one} {two}" for one, two in pairwise(words)]  # As in "tool choice".
    plain = []
    for at, word in enumerate(words):
        neighbours = {each.lower() for each in words[max(at - 1, 0) : at + 2]} - {word.lower()}
        if found[at]["quote"] or _IDENTIFIER.search(word) or neighbours & _LABELS:
            marked.append(word)
        elif word.lower() not in _ORDINARY:
            plain.append(word)
    return marked, plain


def _lookup(request: RequestMap, names: list[str]) -> list[Place]:
    words = dict.fromkeys(map(canonical, names))
    return [place for word in words for place in request.by_word.get(word, [])[:_MOST_PLACES]]


def _follow(body: Any, steps: list[str]) -> list[tuple[Path, str]]:
    """Where a path leads, and its last step if that was not found.

    A step that the request lacks is passed over, since servers add the names of their own types and wrappers. A list
    with no usable index stands for all its items.
    """
    reached: list[tuple[Path, Any]] = [((), body)]
    rest = ""
    for step in steps:
        further = list(islice((each for path, node in reached for each in _step(path, node, step)), _MOST_PLACES))
        rest = "" if further else step
        reached = further or reached
    return [(path, rest) for path, _ in reached if path]


def _step(path: Path, node: Any, step: str) -> Iterator[tuple[Path, Any]]:
    is_index = step.isascii() and step.isdigit() and len(step) < 9
    if isinstance(node, list) and is_index:
        if int(step) < len(node):
            yield (*path, int(step)), node[int(step)]
    elif isinstance(node, list):
        for at, item in enumerate(node[:_MOST_PLACES]):
            if isinstance(item, dict):
                yield from _step((*path, at), item, step)
    elif isinstance(node, dict):
        keys = [key for key in node if canonical(key) == canonical(step)]
        if is_index and not keys and path and path[-1] in BY_NAME:  # Google numbers a schema's properties.
            keys = list(node)[int(step) : int(step) + 1]
        for key in keys[:1]:
            yield (*path, key), node[key]


def _innermost(request: RequestMap, path: Path) -> Place | None:
    return next(filter(None, (request.at.get(path[:length]) for length in range(len(path), 0, -1))), None)


def _enclosing(request: RequestMap, place: Place) -> list[Place]:
    outer = (request.at.get(place.path[:length]) for length in range(len(place.path) - 1, 0, -1))
    return [each for each in outer if each and each.part in _ENCLOSING]


def _lies_within(path: Path, others: set[Path]) -> bool:
    return any(path[:length] in others for length in range(1, len(path)))


def _absent_anywhere(request: RequestMap, words: list[str]) -> list[Place]:
    """For an error that says what is missing, but not where. Of each kind of tool and message, one that lacks it."""
    holders = {
        (place.part, request.pattern(place, alike=True), frozenset(request.value(place.path))): place
        for place in request.declared_and_said
    }
    names = list(dict.fromkeys(words))[:_MOST_PLACES]
    return [each for holder in list(holders.values())[:_MOST_PATHS] for each in _absent(request, holder, names)]


def _absent(request: RequestMap, holder: Place, names: list[str]) -> list[Place]:
    """The fields of these names that `holder` lacks."""
    node = request.value(holder.path)
    part = _FIELD_OF.get(holder.part)
    if not part or not isinstance(node, dict):
        return []
    lacking = (name for name in names if name not in node and _STEP.fullmatch(name))
    return [Place(part, name, (*holder.path, name), Presence.ABSENT) for name in lacking]
