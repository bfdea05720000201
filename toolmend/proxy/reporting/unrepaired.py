"""Say once of each LLM endpoint that its traffic passes unrepaired."""

import logging

from mitmproxy import http

from toolmend.wire.unrepaired import unrepaired_endpoint

logger = logging.getLogger(__name__)

# Reloading the script makes a new addon but keeps this module, so nothing is said twice.
_notices: list[str] = []


def notice(request: http.Request) -> None:
    """For a request that no protocol has taken."""
    asks = request.method == "POST" or request.headers.get("upgrade", "").lower() == "websocket"
    if asks and (name := unrepaired_endpoint(request.path)):
        say_once(name)


def say_once(name: str) -> None:
    message = f"traffic to {name} passes unrepaired"
    if message not in _notices:
        _notices.append(message)
        logger.warning("toolmend: %s", message)


def notices() -> list[str]:
    """All that this process has logged."""
    return list(_notices)
