"""The proxies that the environment named before `toolmend run` took their place, and which hosts go round them."""

from base64 import b64encode
from collections.abc import Mapping
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from typing import Literal
from urllib.parse import unquote, urlsplit


@dataclass(frozen=True)
class UpstreamProxy:
    scheme: Literal["http", "https"]
    address: tuple[str, int]
    headers: Mapping[str, str] = field(repr=False)


class UpstreamProxies:
    """`by_scheme` has the proxy for `http` and for `https` requests. Raises ValueError for one that cannot be used."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        def first(*names: str) -> str:
            return next((each for name in names for each in (name, name.upper()) if environment.get(each)), "")

        names = {scheme: first(f"{scheme}_proxy", "all_proxy") for scheme in ("http", "https")}
        self.by_scheme = {scheme: _read(name, environment[name]) for scheme, name in names.items() if name}
        self._bypassed = environment.get(first("no_proxy"), "").lower().replace(",", " ").split()

    def route(self, scheme: str, host: str, port: int) -> UpstreamProxy | None:
        """None means a direct connection. Another machine's localhost is not ours, so that is always direct."""
        host = host.lower().rstrip(".")
        if any(_covers(entry, host, port) for entry in ("localhost", "127.0.0.0/8", "::1", "0.0.0.0", *self._bypassed)):
            return None
        return self.by_scheme.get(scheme)


def _read(name: str, url: str) -> UpstreamProxy:
    """No message quotes the URL, which may hold a password."""
    try:
        parts = urlsplit(url if "://" in url else f"http://{url}")
        host = parts.hostname
        port = parts.port
    except ValueError:
        host = None
    if not host:
        raise ValueError(f"{name} is not the URL of a proxy")
    if parts.scheme not in ("http", "https"):
        raise ValueError(f"{name} is not an http or https proxy, and toolmend can go through no other kind")
    headers = {}
    if parts.username is not None:
        secret = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
        headers["proxy-authorization"] = f"Basic {b64encode(secret.encode()).decode()}"
    if parts.scheme == "https":
        return UpstreamProxy("https", (host, port or 443), headers)
    return UpstreamProxy("http", (host, port or 80), headers)


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY names the host: `*`, a network, or a domain with or without a port."""
    try:
        return ip_address(host) in ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        domain = entry.removesuffix(f":{port}").lstrip("*.").strip("[]").rstrip(".")
        return entry == "*" or host == domain or host.endswith(f".{domain}")
