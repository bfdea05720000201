"""The script that `toolmend serve` hands to mitmdump, and what it prints when it starts and ends."""

import asyncio
import logging
import os
import shlex
import socket
import sys
from pathlib import Path

from mitmproxy import ctx

from toolmend.credentials import TOKEN_VARIABLE
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.compat import misc
from toolmend.proxy.launch import child_env
from toolmend.proxy.launch.drain import Drain
from toolmend.proxy.launch.tls_hosts import TlsHosts
from toolmend.proxy.reporting.run_summary import Summary

logger = logging.getLogger("toolmend.serve")  # mitmproxy gives a script a module name of its own.


class Console:
    def __init__(self, summary: Summary) -> None:
        self._summary = summary

    def running(self) -> None:
        # mitmproxy makes its certificate authority in a later addon's `running`.
        asyncio.get_running_loop().call_soon(lambda: _say(_welcome()))

    def done(self) -> None:
        _say(self._summary.lines(ctx.options.toolmend_record))


def _say(lines: list[str]) -> None:
    print(*lines, sep="\n", file=sys.stderr, flush=True)


def _welcome() -> list[str]:
    lines = []
    exports = []
    decrypts = False
    has_token = bool(os.environ.get(TOKEN_VARIABLE, "").strip())
    for mode, address in misc.listeners():
        kind = mode.type_name
        is_everywhere = address.startswith("*:")
        port = address.rpartition(":")[2]
        if is_everywhere and kind != "transparent":
            address = f"{_loopback_of(mode.listen_host(ctx.options.listen_host))}:{port}"
        if kind == "reverse":
            lines.append(f"toolmend: use http://{address} in place of {mode.data}")
        elif kind in ("regular", "upstream"):
            lines.append(f"toolmend: proxy at http://{address}")
            if kind == "regular":
                lines.append(f"toolmend: gateway at http://{address}/v1")
            if is_everywhere:
                lines.append(f"toolmend: from other machines, http://{socket.gethostname()}:{port}")
            if has_token:
                lines.append(f"toolmend: all but /health needs the value of {TOKEN_VARIABLE}")
            exports = _proxy_exports(address, has_token=has_token)
        else:
            lines.append(f"toolmend: {mode.description} {address}")
        decrypts |= kind != "reverse"
    if misc.has_flow_list(ctx.master):
        from toolmend.proxy.launch.web import invitation

        lines.append(invitation())
    if decrypts:
        also = "".join(f", {host}" for host in ctx.options.toolmend_host)
        lines.append(f"toolmend: decrypting the hosts that rules name{also}; add others with --host")
        exports += _trust()
        if exports:
            lines += ["In the program's shell:", *exports]
    return lines


def _loopback_of(wildcard: str) -> str:
    if ":" in wildcard:
        return "[::1]"
    return "127.0.0.1"


def _proxy_exports(address: str, *, has_token: bool) -> list[str]:
    """The program's shell fills in the token, which is never printed."""
    exports = _exports(child_env.proxy_variables(f"http://{address}"))
    if not has_token:
        return exports
    plain = shlex.quote(f"http://{address}")
    return [line.replace(plain, f'"http://toolmend:${TOKEN_VARIABLE}@{address}"') for line in exports]


def _trust() -> list[str]:
    """Write the bundle beside mitmproxy's certificate, whole or not at all, since other proxies may share it."""
    bundle = Path(ctx.options.confdir).expanduser().absolute() / "toolmend-ca-bundle.pem"
    draft = bundle.with_suffix(f".{os.getpid()}")
    try:
        draft.write_text(child_env.trusted_roots(os.environ) + misc.root_certificate())
        draft.replace(bundle)
    except OSError as error:
        logger.warning("toolmend: cannot write to %s: %s", bundle, error.strerror)
        return []
    return _exports(dict.fromkeys(child_env.MAIN_TRUST_VARIABLES, str(bundle)))


def _exports(variables: dict[str, str]) -> list[str]:
    return [f"  export {name}={shlex.quote(value)}" for name, value in variables.items()]


_toolmend = Toolmend()
_summary = Summary()
addons = [_toolmend, TlsHosts(_toolmend, _summary), Console(_summary), Drain()]
if misc.has_flow_list(ctx.master):
    from toolmend.proxy.reporting.rows import Rows

    addons.append(Rows())
