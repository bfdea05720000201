"""Stop a redirect rule from sending the proxy's own connections back to it without end."""

import logging

from mitmproxy.connection import Address
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

logger = logging.getLogger(__name__)

_CAUSE = "the proxy's own connections are redirected to it: run the proxy as another user than the program"


class Loops:
    def __init__(self) -> None:
        self._own: set[tuple[Address, Address]] = set()

    def server_connected(self, data: ServerConnectionHookData) -> None:
        if ends := _ends(data):
            self._own.add(ends)

    def server_disconnected(self, data: ServerConnectionHookData) -> None:
        if ends := _ends(data):
            self._own.discard(ends)

    def server_connect(self, data: ServerConnectionHookData) -> None:
        if (data.client.peername[:2], data.client.sockname[:2]) in self._own:
            logger.error("toolmend: %s", _CAUSE)
            data.server.error = _CAUSE


def _ends(data: ServerConnectionHookData) -> tuple[Address, Address] | None:
    server = data.server
    return (server.sockname[:2], server.peername[:2]) if server.sockname and server.peername else None
