import pytest
from mitmproxy import http

from toolmend.proxy.headers import plain_headers, pretty_host


@pytest.mark.parametrize("hosts", [[], [b""], [b"API.example:8443"], [b"[::1]:80"], [b"a", b"b"], [b"\xff:x"]])
@pytest.mark.parametrize(("version", "authority"), [("HTTP/1.1", ""), ("HTTP/1.1", "c"), ("HTTP/2.0", "c:1")])
def test_the_short_ways_agree_with_mitmproxy(hosts, version, authority):
    request = http.Request.make("POST", "http://127.0.0.1/")
    request.headers = http.Headers([(b"X-Odd", b"\xff"), *((b"HoSt", each) for each in hosts)])
    request.http_version, request.authority = version, authority
    assert plain_headers(request) == {name.lower(): value for name, value in request.headers.items()}
    assert pretty_host(request, plain_headers(request)) == request.pretty_host
