"""The sockets of the proxy's clients, which mitmproxy's public API does not show."""

from asyncio import WriteTransport

from mitmproxy import ctx


def client_transports() -> set[WriteTransport]:
    """Empty if mitmproxy's internals are not as expected."""
    try:
        handlers = ctx.master.addons.get("proxyserver").connections.values()
        ends = [each.transports[each.client] for each in handlers if each.client in each.transports]
        return {each.writer.transport for each in ends}
    except AttributeError:
        return set()
