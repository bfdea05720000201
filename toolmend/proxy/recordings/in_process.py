"""An HTTP transport that answers from recordings, with no proxy and no socket."""

from collections.abc import AsyncIterator, Iterator

import httpx2
from mitmproxy import connection, http

from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.matching import normalized
from toolmend.proxy.recordings.offline import OfflineModel


def offline_transport(model: OfflineModel, mender: Mender) -> httpx2.MockTransport:
    """For a sync or an async client. As with a base URL, the host need not match."""

    def answer(request: httpx2.Request) -> httpx2.Response:
        flow = _flow_of(request)
        asked = normalized(flow).request
        found = model.index.find(asked, any_host=True)
        if found:
            model.answer(flow, found, mender, observing=False)
        response = flow.response or model.refusal(asked)
        return httpx2.Response(response.status_code, headers=response.headers.fields, stream=_Body(response))

    return httpx2.MockTransport(answer)


def _flow_of(request: httpx2.Request) -> http.HTTPFlow:
    flow = http.HTTPFlow(connection.Client(peername=("", 0), sockname=("", 0)), connection.Server(address=None))
    flow.request = http.Request.make(request.method, str(request.url), headers=request.headers.raw)
    flow.request.headers = http.Headers(request.headers.raw)
    flow.request.raw_content = request.content
    return flow


class _Body(httpx2.SyncByteStream, httpx2.AsyncByteStream):
    """One that stops short of its length breaks off, as it would on a connection."""

    def __init__(self, response: http.Response) -> None:
        self._content = response.raw_content or b""
        self._length = int(response.headers["content-length"])

    def __iter__(self) -> Iterator[bytes]:
        yield self._content
        if len(self._content) < self._length:
            raise httpx2.RemoteProtocolError("the reply broke off here when it was recorded")

    async def __aiter__(self) -> AsyncIterator[bytes]:
        for chunk in self:
            yield chunk
