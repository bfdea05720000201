"""Find the recording of a request, although keys, ids and the spelling of JSON change from run to run."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from copy import copy
from dataclasses import dataclass
from itertools import islice
from typing import Any

from mitmproxy import http

from toolmend import jsonio
from toolmend.credentials import REDACTED
from toolmend.jsondiff import ABSENT, changes
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.messages import body_of, set_body
from toolmend.proxy.recordings.describing import changed_pair
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.redaction import redacted_copy
from toolmend.proxy.recordings.signin_pages import signs_in
from toolmend.report import printable
from toolmend.wire.protocols import edit_body, protocol_for

THE_PROXY = "toolmend"

_OUR_ID = re.compile(rb'([iI]d": ?"(?:[a-z]+[-_])?tm)[0-9A-Za-z]{7}(?=\d*")')
_WORD = re.compile(rb'[^\s"\\]+')
_MOST_PLACES = 3


def without_our_ids(body: bytes) -> bytes:
    return edit_body(body, lambda text: _OUR_ID.sub(rb"\1", text))


def normalized(flow: http.HTTPFlow) -> http.HTTPFlow:
    """A copy whose request is the client's, in a form that is the same whenever the same thing is asked."""
    asked = copy(flow)
    recording = Recording.of(flow)
    to_the_proxy = is_for_the_proxy(flow)
    asked.request = flow.request.copy()
    asked.response = None
    asked.metadata = {}
    set_body(asked.request, recording.first.request if recording else body_of(flow.request))
    if recording and recording.rerouted_from:
        asked.request.path = recording.rerouted_from
    if recording and recording.gateway_path:
        asked.request.path = recording.gateway_path
        to_the_proxy = True
    request = redacted_copy(asked).request
    if to_the_proxy:
        request.scheme = "http"
        request.host = THE_PROXY
        request.port = 80
    path, _, query = request.path.partition("?")
    if signs_in(request):  # Nothing that tells two sign-ins apart is saved.
        request.path = path
        request.content = b""
    else:
        kept = "&".join(sorted(pair for pair in query.split("&") if not pair.endswith(f"={REDACTED}")))
        request.path = f"{path}?{kept}" if kept else path
        request.content = _canonical(body_of(request), path)
    asked.request = request
    asked.response = flow.response
    return asked


def _canonical(body: bytes, path: str) -> bytes:
    with suppress(ValueError, RecursionError):
        document = jsonio.loads(body)
        protocol = protocol_for(path)
        if protocol and isinstance(document, dict):
            request = protocol.body(document)
            tools = {id(entry.node) for entry in protocol.tool_entries(request)}
            history = request.get(protocol.history.key)
            _sort_tools(document, tools, history)
        return without_our_ids(_sorted_json(document))
    return body


def _sort_tools(value: Any, tools: set[int], history: Any) -> bool:
    """Sort each list that holds a tool, except the history. Returns whether `value` holds one."""
    if id(value) in tools:
        return True
    if not isinstance(value, dict | list):
        return False
    children = value.values() if isinstance(value, dict) else value
    holding = [_sort_tools(each, tools, history) for each in children]
    if isinstance(value, list) and value is not history and any(holding):
        value.sort(key=_sorted_json)
    return any(holding)


def _sorted_json(value: Any) -> bytes:
    return jsonio.dumps(value, sort_keys=True)


@dataclass(eq=False)
class Candidate:
    """`flow` is from `normalized`. `name` says where it was recorded."""

    flow: http.HTTPFlow
    name: str
    uses: int = 0


@dataclass(frozen=True)
class Miss:
    """`cause` names places and no values, so it may be logged. `texts` are the values that differ."""

    cause: str
    texts: tuple[str, ...] = ()


class RecordingIndex:
    """Several recordings of one request answer in turn, as a refusal and its retry did."""

    def __init__(self, candidates: Iterable[Candidate], rules: MatchRules) -> None:
        self._rules = rules
        self._by_route: dict[tuple[str, str], dict[bytes, list[Candidate]]] = defaultdict(dict)
        for each in candidates:
            request = each.flow.request
            self._by_route[self._route(request)].setdefault(self._body(request), []).append(each)

    def find(self, request: http.Request, *, any_host: bool) -> http.HTTPFlow | None:
        by_body = self._by_route.get(self._route(request), {})
        body = self._body(request)
        fitting = by_body.get(body) or [
            each for recorded, candidates in by_body.items() if _fills(body, recorded) for each in candidates
        ]
        fitting = [each for each in fitting if any_host or each.flow.request.pretty_host == request.pretty_host]
        if self._rules.in_order:
            fitting = [each for each in fitting if not each.uses]
        else:  # One that matches without ignoring anything is the better answer.
            fitting = [each for each in fitting if each.flow.request.content == request.content] or fitting
        if not fitting:
            return None
        found = min(fitting, key=lambda each: each.uses)
        found.uses += 1
        return found.flow

    def why_not(self, request: http.Request) -> Miss:
        """How a request that was not found differs from the nearest recording."""
        by_body = self._by_route.get(self._route(request))
        if not by_body:
            return Miss("none has this method, path and query")
        body = self._body(request)
        if body in by_body:
            return Miss(self._why_not_these(by_body[body]))
        asked = _document(body)
        leaves = Counter(_leaves(asked))
        nearest = min(by_body, key=lambda each: _distance(leaves, Counter(_leaves(_document(each)))))
        found = list(islice(changes(_document(nearest), asked), _MOST_PLACES))
        places = ", ".join(path for path, _, _ in found)
        texts = [line for path, old, new in found for line in (f"@ {path}", *changed_pair(_shown(old), _shown(new)))]
        cause = f"the nearest one, {by_body[nearest][0].name}, differs at {places}"
        return Miss(cause, tuple(map(printable, texts)))

    def _why_not_these(self, candidates: list[Candidate]) -> str:
        if self._rules.in_order and all(each.uses for each in candidates):
            return f"those for this path answer in order, and the last of them, {candidates[-1].name}, has been used"
        hosts = ", ".join(sorted({each.flow.request.pretty_host for each in candidates}))
        return f"it was recorded for {hosts}, and is used up or does not match in host, port or headers"

    def _route(self, request: http.Request) -> tuple[str, str]:
        return request.method, self._rules.masked(request.path)

    def _body(self, request: http.Request) -> bytes:
        """As far as it has to match."""
        if self._rules.in_order:
            return b""
        if not self._rules.ignored:
            return body_of(request)
        return _sorted_json(self._masked(_document(body_of(request))))

    def _masked(self, value: Any) -> Any:
        if isinstance(value, dict):
            return {key: self._masked(each) for key, each in value.items()}
        if isinstance(value, list):
            return [*map(self._masked, value)]
        text = value if isinstance(value, str) else jsonio.text(value)
        masked = self._rules.masked(text)
        return value if masked == text else masked


def _fills(body: bytes, recorded: bytes) -> bool:
    """Whether `body` has one word for each REDACTED. Where a recording is replayed, its secrets may be unknown."""
    first, *others = recorded.split(REDACTED.encode())
    if not others or not body.startswith(first):
        return False
    start = len(first)
    for text in others:
        found = body.find(text, start + 1)
        if found < 0 or not _WORD.fullmatch(body, start, found):
            return False
        start = found + len(text)
    return start == len(body)


def _document(body: bytes) -> Any:
    """A body that is no JSON counts as one string."""
    try:
        return jsonio.loads(body)
    except ValueError:
        return body.decode(errors="backslashreplace")


def _leaves(value: Any, key: str = "") -> Iterator[str]:
    """Without their positions, so that one inserted message does not move all the others."""
    if isinstance(value, dict):
        for name, each in value.items():
            yield from _leaves(each, name)
    elif isinstance(value, list):
        for each in value:
            yield from _leaves(each, key)
    else:
        yield f"{key}={value}"


def _distance(one: Counter[str], other: Counter[str]) -> tuple[int, int]:
    """How many values differ, and then how many words in them."""
    only_in_one = list((one - other).elements())
    only_in_other = list((other - one).elements())
    words = Counter(" ".join(only_in_one).split())
    words.subtract(" ".join(only_in_other).split())
    return len(only_in_one) + len(only_in_other), sum(map(abs, words.values()))


def _shown(value: Any) -> str:
    return "" if value is ABSENT else jsonio.text(value)
