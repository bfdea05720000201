"""Read headers once. Each look-up through mitmproxy walks all of them, which adds up on every request's path."""

from functools import lru_cache

from mitmproxy import http
from mitmproxy.net.http.url import parse_authority


def plain_headers(message: http.Message) -> dict[str, str]:
    """Names in lower case. A repeated header's values are joined, as mitmproxy joins them."""
    headers: dict[str, str] = {}
    for raw_name, raw_value in message.data.headers.fields:
        name, value = raw_name.lower().decode(errors="surrogateescape"), raw_value.decode(errors="surrogateescape")
        headers[name] = f"{headers[name]}, {value}" if name in headers else value
    return headers


def pretty_host(request: http.Request, headers: dict[str, str]) -> str:
    """The same as `request.pretty_host`, given its plain headers."""
    if request.data.authority or not 0 < len(host := headers.get("host", "")) < 300:
        return request.pretty_host
    return _host_in(host)


@lru_cache(256)
def _host_in(authority: str) -> str:
    return parse_authority(authority, check=False)[0]
