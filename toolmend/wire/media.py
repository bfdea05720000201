"""Images, sound, video and files in a request."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

from toolmend import jsonio
from toolmend.jsonio import Json

type MediaKind = Literal["image", "audio", "video", "file"]


@dataclass(frozen=True)
class Medium:
    """`place` is the number of its message. `replace` puts a text where it stands."""

    kind: MediaKind
    place: int
    node: Json
    replace: Callable[[str], None]
    in_result: bool = False


def typed_media(messages: Any, kinds: Mapping[str, MediaKind], text_type: str) -> Iterator[Medium]:
    """For protocols whose messages and results are lists of parts, each with a `type`."""
    for place, message in enumerate(jsonio.objects(messages)):
        parts = _parts(message)
        is_result = message.get("role") == "tool" or "output" in message
        for at, part in enumerate([*parts, *(inner for each in parts for inner in _parts(each))]):
            if kind := kinds.get(jsonio.string(part, "type")):
                replace = partial(_become_text, part, text_type)
                yield Medium(kind, place, part, replace, in_result=is_result or at >= len(parts))


def _parts(holder: Json) -> list[Json]:
    return [*jsonio.objects(holder.get("content")), *jsonio.objects(holder.get("output"))]


def _become_text(part: Json, text_type: str, text: str) -> None:
    for key in part.keys() - {"cache_control"}:
        del part[key]
    part.update(type=text_type, text=text)
