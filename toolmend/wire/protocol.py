"""What a protocol package offers."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

from toolmend import jsonio
from toolmend.calls import Offer
from toolmend.jsonio import Json
from toolmend.wire.editor import Editor
from toolmend.wire.history import Field, History


@dataclass(frozen=True)
class Declaration:
    """A tool's schema, in JSON Schema's spelling, and the place that a rewritten one takes.

    Gemini has two fields for it. `full_json_schema` says which this is, and `other_key` names the other.
    """

    name: str
    schema: Json
    holder: Json
    key: str
    full_json_schema: bool = False
    other_key: str = ""
    namespace: str = ""


def _model_in_body(document: Json, path: str) -> str:
    return jsonio.string(document, "model")


@dataclass(frozen=True)
class WireProtocol:
    """`body` takes a request out of its envelope. `lines` says whether a request asks for JSON lines.

    `functions` gives the tools that may be renamed, each with its namespace, and `chosen_tools` the places where the
    tool choice names some. `ask_for_whole_calls` withdraws a wish for calls in pieces, and says if there was one.
    `only_text` gives the text of a whole reply that has nothing else to look at.
    """

    name: str
    path: re.Pattern[str]
    offer: Callable[[Json], Offer]
    declarations: Callable[[Json], Iterator[Declaration]]
    history: type[History]
    editor: type[Editor]
    model: Callable[[Json, str], str] = _model_in_body
    body: Callable[[Json], Json] = lambda document: document
    lines: Callable[[Json], bool] = lambda body: False
    recognises: Callable[[Json], bool] = lambda body: True
    stores_replies: Callable[[Json], bool] = lambda body: False
    takes_comments: bool = True
    has_websocket: bool = False
    functions: Callable[[Json], Iterable[tuple[Json, str]]] = lambda body: ()
    chosen_tools: Callable[[Json], Iterable[Field]] = lambda body: ()
    ask_for_whole_calls: Callable[[Json], bool] = lambda body: False
    only_text: Callable[[Json], str] = lambda reply: ""

    def history_in(self, body: Json) -> History | None:
        return self.history(body) if isinstance(body.get(self.history.key), list) else None
