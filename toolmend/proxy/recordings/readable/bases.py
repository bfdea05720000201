"""Requests that are written against an earlier one: how the writer chooses that base, and how the reader finds it.

A request's name is a hash of its body. So the names are the same when it is recorded again, and recordings can be
appended to or joined with no care for the names that they hold. A report has the base of its exchange's request.
"""

import re
from hashlib import sha256
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.proxy.recordings.readable.layout import Mistake
from toolmend.proxy.recordings.readable.repeats import SHORTEST, Misfit, expanded, shortened

_SHORTENED_KEYS = ("request", "report")
# In JSON of any depth and spelling, this cuts between messages and between tools.
_END_OF_AN_OBJECT = re.compile(rb"\}\s*+[,\]]")
_MOST_REQUESTS = 128
_MOST_BYTES = 16 << 20
_FEWEST_REQUESTS = 4
_NO_BASE = (
    "no request above has the name '{name}'; if you deleted it, put it back, and delete it from what "
    "`toolmend show --whole` prints"
)


class _Base(NamedTuple):
    """`pieces` has the length of each piece of the body under its hash."""

    fields: Json
    size: int
    pieces: dict[int, int]


class Shortener:
    """For one file. It remembers the latest requests, of however many conversations."""

    def __init__(self) -> None:
        self._bases: dict[str, _Base] = {}
        self._bytes = 0

    def shorten(self, fields: Json, body: bytes) -> Json:
        """`fields` hold `body` as their `request`, and may hold its spelling and a `report`."""
        if len(body) < SHORTEST or isinstance(fields["request"], bytes):
            return _against(fields, {})
        pieces = {hash(piece): len(piece) for piece in _END_OF_AN_OBJECT.split(body)}
        forms = [{"based_on": name, **_against(fields, self._bases[name].fields)} for name in self._nearest(pieces)]
        best = min(forms, key=lambda form: len(jsonio.dumps(form)), default=None)
        if not best or best["request"] == fields["request"]:
            best = _against(fields, {})
        name = f"r{sha256(body).hexdigest()[:8]}"
        self._remember(name, _Base(fields, len(body), pieces))
        return {"name": name, **best}

    def _nearest(self, pieces: dict[int, int]) -> list[str]:
        """The oldest and the newest of those that share the most.

        The oldest comes first, so that requests which share only their tools do not depend on each other. The newest
        is the nearest to a prompt that grows within one piece.
        """
        most = 0
        nearest: list[str] = []
        for name, base in reversed(self._bases.items()):
            if base.size < most:
                continue
            shared = sum(map(pieces.__getitem__, pieces.keys() & base.pieces.keys()))
            if shared > most or not nearest:
                most = shared
                nearest = [name]
            elif shared == most:
                nearest = [name, nearest[-1]]
        return nearest

    def _remember(self, name: str, base: _Base) -> None:
        if name in self._bases:
            self._forget(name)
        self._bases[name] = base
        self._bytes += base.size
        while len(self._bases) > (_FEWEST_REQUESTS if self._bytes > _MOST_BYTES else _MOST_REQUESTS):
            self._forget(next(iter(self._bases)))

    def _forget(self, name: str) -> None:
        self._bytes -= self._bases.pop(name).size


def _against(fields: Json, base: Json) -> Json:
    return {key: shortened(value, base.get(key)) for key, value in fields.items()}


class Expander:
    """For one file. A name means the nearest request above that has it."""

    def __init__(self) -> None:
        self._named: dict[str, Json] = {}

    def expand(self, exchange: Any) -> None:
        """Fill in an exchange's marks. It has not met its schema yet, so that a mistake in a reply costs no other.

        Raises Mistake.
        """
        if not isinstance(exchange, dict):
            return
        self._expand(exchange)
        for at, attempt in enumerate(jsonio.objects(exchange.get("later_attempts"))):
            self._expand(attempt, "later_attempts", at)
        self._expand(jsonio.child(exchange, "mended"), "mended")

    def _expand(self, holder: Json, *steps: str | int) -> None:
        name = holder.get("name")
        based_on = holder.get("based_on")
        base = {}
        if based_on is not None:
            if str(based_on) not in self._named:
                raise Mistake(_NO_BASE.format(name=str(based_on)[:60]), *steps, "based_on")
            base = self._named[str(based_on)]
        if name is not None:
            self._named.pop(str(name), None)  # If this one fails, an older one must not stand in for it.
        try:
            fields = expanded({key: holder[key] for key in _SHORTENED_KEYS if key in holder}, base)
        except Misfit as misfit:
            raise Mistake(str(misfit), *steps, *misfit.steps) from None
        holder |= fields
        if name is not None:
            self._named[str(name)] = fields
