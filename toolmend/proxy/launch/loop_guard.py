"""Keep the proxy from sending its own connections back to itself without end."""

import logging
import socket
from contextlib import suppress
from ipaddress import IPv6Address

from mitmproxy.connection import Address
from mitmproxy.proxy.mode_specs import TransparentMode
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

logger = logging.getLogger(__name__)

_REDIRECTED = "the proxy's own connections are redirected to it: run the proxy as another user than the program"
_OWN_ADDRESS = "the request's destination is the proxy itself"
# A connection to the unspecified address goes to loopback.
_THIS_MACHINE = ("localhost", "127.0.0.1", "::1", "0.0.0.0", "::")


def leads_to(host: str, own_host: str) -> bool:
    """Whether `host` spells the proxy's address or loopback. Names are not looked up."""
    return host == own_host or _plain(host) in (_plain(own_host), *_THIS_MACHINE)


def _plain(host: str) -> str:
    """One spelling for `127.1`, `0x7f000001`, `::ffff:127.0.0.1` and the like."""
    host = host.lower().strip("[]").removesuffix(".")
    with suppress(OSError, ValueError):
        return socket.inet_ntoa(socket.inet_aton(host))
    with suppress(ValueError):
        address = IPv6Address(host.partition("%")[0])
        return str(address.ipv4_mapped or address)
    return host


class LoopGuard:
    """What the address does not show, as with a name or a redirect rule, shows when our own connection arrives."""

    def __init__(self) -> None:
        self._own: set[tuple[Address, Address]] = set()

    def server_connected(self, data: ServerConnectionHookData) -> None:
        ends = _ends(data)
        if ends:
            self._own.add(ends)

    def server_disconnected(self, data: ServerConnectionHookData) -> None:
        ends = _ends(data)
        if ends:
            self._own.discard(ends)

    def server_connect(self, data: ServerConnectionHookData) -> None:
        client = data.client
        server = data.server
        if server.error or not client.sockname:
            return
        is_transparent = isinstance(client.proxy_mode, TransparentMode)
        if (_end(client.peername), _end(client.sockname)) in self._own:
            server.error = _REDIRECTED if is_transparent else _OWN_ADDRESS
            logger.error("toolmend: %s", server.error)
        elif not is_transparent and server.address and _is_own(server.address, client.sockname):
            server.error = _OWN_ADDRESS


def _is_own(address: Address, own: Address) -> bool:
    host, port = address[:2]
    own_host, own_port = own[:2]
    return port == own_port and leads_to(host, own_host)


def _ends(data: ServerConnectionHookData) -> tuple[Address, Address] | None:
    server = data.server
    if not server.sockname or not server.peername:
        return None
    return _end(server.sockname), _end(server.peername)


def _end(address: Address) -> Address:
    """The two ends of one connection may see it as IPv4 and as IPv6."""
    host, port = address[:2]
    return host.removeprefix("::ffff:"), port
