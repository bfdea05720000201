"""Find the recording of a request, although keys, ids and the spelling of JSON change from run to run."""

import re
from bisect import bisect
from collections import defaultdict, deque
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import copy
from itertools import islice

from mitmproxy import http

from toolmend import jsonio
from toolmend.jsondiff import changes
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.flows.recording import Recording
from toolmend.proxy.flows.redaction import REDACTED, redacted_copy
from toolmend.proxy.flows.signin_pages import signs_in
from toolmend.proxy.messages import body_of, set_body

THE_PROXY = "toolmend"

_OUR_ID = re.compile(rb'([iI]d": ?"(?:[a-z]+[-_])?tm)[0-9A-Za-z]{7}(?=\d*")')
_MOST_PLACES = 3


def without_our_ids(body: bytes) -> bytes:
    return _OUR_ID.sub(rb"\1", body)


def shared_start(one: Sequence[object], other: Sequence[object]) -> int:
    """The number of items before the first that differs."""
    differing = (at for at, (left, right) in enumerate(zip(one, other, strict=False)) if left != right)
    return next(differing, min(len(one), len(other)))


def normalized(flow: http.HTTPFlow) -> http.HTTPFlow:
    """A copy whose request is the client's, in a form that is the same whenever the same thing is asked."""
    asked = copy(flow)
    recording = Recording.of(flow)
    to_the_proxy = is_for_the_proxy(flow)
    asked.request = flow.request.copy()
    asked.response = None
    asked.metadata = {}
    set_body(asked.request, recording.request if recording else body_of(flow.request))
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
        request.content = _canonical(body_of(request))
    asked.request = request
    asked.response = flow.response
    return asked


def _canonical(body: bytes) -> bytes:
    with suppress(ValueError, RecursionError):
        return without_our_ids(jsonio.dumps(jsonio.loads(body), sort_keys=True))
    return body


class RecordingIndex:
    """Flows from `normalized`. Several recordings of one request answer in turn, as a refusal and its retry did."""

    def __init__(self, flows: Iterable[http.HTTPFlow]) -> None:
        self._by_route: dict[tuple[str, str], dict[bytes, deque[http.HTTPFlow]]] = defaultdict(dict)
        for flow in flows:
            by_body = self._by_route[flow.request.method, flow.request.path]
            by_body.setdefault(body_of(flow.request), deque()).append(flow)

    def find(self, request: http.Request, *, any_host: bool) -> http.HTTPFlow | None:
        queue = self._by_route.get((request.method, request.path), {}).get(body_of(request), deque())
        for flow in queue:
            if any_host or flow.request.pretty_host == request.pretty_host:
                queue.remove(flow)
                queue.append(flow)
                return flow
        return None

    def why_not(self, request: http.Request) -> str:
        """How a request that was not found differs from the nearest recording. It names places and no values."""
        by_body = self._by_route.get((request.method, request.path))
        if not by_body:
            return "none has this method, path and query"
        body = body_of(request)
        bodies = sorted(by_body)
        if body in by_body:
            hosts = ", ".join(sorted({flow.request.pretty_host for flow in by_body[body]}))
            return f"it was recorded for {hosts}, and is used up or does not match in host, port or headers"
        at = bisect(bodies, body)
        nearest = max(bodies[max(at - 1, 0) : at + 1], key=lambda each: shared_start(each, body))
        with suppress(ValueError, RecursionError):
            found = islice(changes(jsonio.loads(nearest), jsonio.loads(body)), _MOST_PLACES)
            return f"the nearest one differs at {', '.join(path for path, _, _ in found)}"
        return "those for this path have another body"
