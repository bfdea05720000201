"""Small uses of mitmproxy's internals. Each is imported where it is used, so a missing one breaks only its feature."""

import logging
from asyncio import WriteTransport
from collections.abc import Callable, Iterable, Sequence
from functools import cache
from pkgutil import resolve_name
from typing import Any, NamedTuple

from mitmproxy import ctx, http
from mitmproxy.connection import Address
from mitmproxy.flow import Flow
from mitmproxy.master import Master
from mitmproxy.options import Options
from mitmproxy.proxy.mode_specs import ProxyMode

from toolmend.jsonio import Json
from toolmend.proxy.compat import probe

HAR_ENTRY = "addons.savehar.SaveHar.flow_entry"


class Listener(NamedTuple):
    """`address` is empty in a mode that listens on none."""

    mode: ProxyMode
    address: str


def new_master(addons: Sequence[object], *, web: bool = False) -> Master:
    """A proxy with `addons` where scripts would stand: before the savers, which must get redacted flows."""
    from mitmproxy.addons import default_addons

    master: Master
    if web:
        from mitmproxy.tools.web.master import WebMaster

        master = WebMaster(Options(), with_termlog=False)
        error_check = master.addons.get("errorcheck")  # It would end the process for any error in the log.
        error_check.finish()
        master.addons.remove(error_check)
    else:
        master = Master(Options())
        master.addons.add(*default_addons())
    scripts = master.addons.get("scriptloader")
    place = master.addons.chain.index(scripts)
    master.addons.remove(scripts)
    master.addons.chain[place:place] = map(master.addons.register, addons)
    return master


def web_url() -> str:
    """mitmweb's address, with its token."""
    url: str = ctx.master.addons.get("webauth").web_url
    return url


def keep_web_token_out_of_logs() -> None:
    """mitmweb logs its address, and its server the address of each request that fails."""
    for name in ("mitmproxy.tools.web.master", "tornado.access", "tornado.general"):
        logging.getLogger(name).disabled = True


def add_to_flow_list(flows: Sequence[Flow]) -> None:
    ctx.master.addons.get("view").add(flows)


def refresh_in_flow_list(flow: Flow) -> None:
    from mitmproxy.hooks import UpdateHook

    ctx.master.addons.trigger(UpdateHook([flow]))


def listeners() -> list[Listener]:
    found = []
    for server in ctx.master.addons.get("proxyserver").servers:
        address = format_address(server.listen_addrs[0]) if server.listen_addrs else ""
        found.append(Listener(server.mode, address))
    return found


async def stop_listening(master: Master) -> None:
    for server in master.addons.get("proxyserver").servers:
        if server.is_running:
            await server.stop()


def client_transports() -> set[WriteTransport]:
    """Empty if mitmproxy's internals are not as expected."""
    try:
        handlers = ctx.master.addons.get("proxyserver").connections.values()
        ends = [each.transports[each.client] for each in handlers if each.client in each.transports]
        return {each.writer.transport for each in ends}
    except AttributeError:
        return set()


def format_address(address: Address | None) -> str:
    from mitmproxy.utils.human import format_address

    return format_address(address)


def root_certificate() -> str:
    """As PEM, the certificate of the running proxy's authority."""
    pem: bytes = ctx.master.addons.get("tlsconfig").certstore.default_ca.to_pem()
    return pem.decode()


def has_flow_list(master: Master) -> bool:
    """True in mitmweb and mitmproxy, and false in mitmdump."""
    return master.addons.get("view") is not None


def undeclared_options(options: Options) -> list[str]:
    """Those that were set, but that no addon has declared."""
    return [name for name in getattr(options, "deferred", ()) if name not in options]


def is_legacy_log_handler(handler: logging.Handler) -> bool:
    """mitmproxy has a handler for a retired hook, which takes every record, even under -q."""
    if not probe.QUIET_LOG.works:
        return False
    from mitmproxy.log import LegacyLogEvents

    return isinstance(handler, LegacyLogEvents)


def silence_server_replay() -> None:
    """mitmproxy's `--server-replay` addon then answers no request itself."""
    playback = ctx.master.addons.get("serverplayback")
    if playback:
        playback.request = None


def load_server_replay(flows: Iterable[http.HTTPFlow]) -> None:
    ctx.master.addons.get("serverplayback").load_flows(flows)


def next_server_replay(flow: http.HTTPFlow) -> http.HTTPFlow | None:
    """The loaded flow that matches `flow`, by mitmproxy's `server_replay_*` options."""
    found: http.HTTPFlow | None = ctx.master.addons.get("serverplayback").next_flow(flow)
    return found


@cache
def original(name: str) -> Any:
    """A function of mitmproxy's as it was before any `patch`, so that wrappers never pile up."""
    return resolve_name(f"mitmproxy.{name}")


def patch(name: str, replacement: Callable[..., Any]) -> None:
    original(name)
    owner, _, attribute = name.rpartition(".")
    setattr(resolve_name(f"mitmproxy.{owner}"), attribute, replacement)


def har_entry(flow: http.HTTPFlow, servers_seen: Any) -> Json:
    from mitmproxy.addons.savehar import SaveHar

    entry: Json = original(HAR_ENTRY)(SaveHar(), flow, servers_seen)
    return entry


def flow_from_har(entry: Json) -> http.HTTPFlow:
    from mitmproxy.io.har import request_to_flow

    return request_to_flow(entry)


def serialized(flow: Flow) -> bytes:
    """A flow as it stands in a file."""
    from mitmproxy.io import tnetstring

    state: Any = flow.get_state()
    return tnetstring.dumps(state)


def drop_backup(flow: Flow) -> None:
    """A flow that was edited or replayed keeps its earlier state, credentials included, and saves it."""
    flow._backup = None
