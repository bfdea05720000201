"""/v1/models: the routes, and the models that upstreams with no key say they serve."""

import asyncio
import logging
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from mitmproxy import http

from toolmend import jsonio
from toolmend.bridge.routes import Routes, Upstream
from toolmend.jsonio import Json

if TYPE_CHECKING:
    import httpx2

logger = logging.getLogger(__name__)

SECONDS = 2.0
LARGEST_LIST = 1 << 20
_VIA = "1.1 toolmend"
_FIXED = {"object": "model", "type": "model", "created": 0, "created_at": "1970-01-01T00:00:00Z"}


async def model_list(routes: Routes, request: http.Request) -> Json:
    """One form that OpenAI's and Anthropic's clients both read."""
    served: Mapping[str, Sequence[str]] = {}
    if request.headers.get("via") != _VIA:  # An upstream's address may be the gateway's own.
        served = await _served([each for each in routes.upstreams if not each.needs_key])
    models = [
        {"id": name, "display_name": name, "owned_by": upstream.name, **_FIXED}
        for upstream in routes.upstreams
        for name in upstream.routed_names(served.get(upstream.name) or ["*"])
    ]
    return {"object": "list", "data": models, "has_more": False}


async def _served(upstreams: Sequence[Upstream]) -> dict[str, list[str]]:
    async with await asyncio.to_thread(_new_client) as client:
        lists = await asyncio.gather(*(_ask(client, each) for each in upstreams))
    return {upstream.name: models for upstream, models in zip(upstreams, lists, strict=True)}


def _new_client() -> "httpx2.AsyncClient":
    """The import and the root certificates take long enough to hold up other flows, so a thread does this."""
    import httpx2

    for name in ("httpx2", "httpcore2"):
        logging.getLogger(name).setLevel(logging.WARNING)  # They log each request.
    return httpx2.AsyncClient(trust_env=False, headers={"via": _VIA, "accept-encoding": "identity"})


async def _ask(client: "httpx2.AsyncClient", upstream: Upstream) -> list[str]:
    """Empty if the upstream is down, slow, or gives no such list. Most of the shipped local ones are down."""
    import httpx2

    body = bytearray()
    try:
        async with asyncio.timeout(SECONDS), client.stream("GET", f"{upstream.url}/models") as response:
            response.raise_for_status()
            async for chunk in response.aiter_raw():
                body += chunk
                if len(body) > LARGEST_LIST:
                    logger.warning("toolmend gateway: %s lists over %d bytes of models", upstream.name, LARGEST_LIST)
                    return []
    except (TimeoutError, httpx2.HTTPError, httpx2.InvalidURL) as error:
        logger.debug("toolmend gateway: %s lists no models: %s", upstream.name, type(error).__name__)
        return []
    return _ids(jsonio.parsed(bytes(body)))


def _ids(document: object) -> list[str]:
    if not isinstance(document, dict) or not isinstance(document.get("data"), list):
        return []
    ids = [jsonio.string(each, "id") for each in document["data"] if isinstance(each, dict)]
    return [each for each in ids if each]
