import pytest

from toolmend.proxy.launch.upstream_proxy import UpstreamProxies


@pytest.mark.parametrize(
    ("no_proxy", "host", "direct"),
    [
        ("", "llm.example", False),
        ("", "LOCALHOST.", True),
        ("", "127.0.0.2", True),
        ("", "::1", True),
        ("", "0.0.0.0", True),
        ("*", "llm.example", True),
        ("*", "10.0.0.1", True),
        ("a.example, llm.example", "eu.llm.example", True),
        (".LLM.example", "llm.example", True),
        ("*.llm.example", "eu.llm.example", True),
        ("llm.example", "myllm.example", False),
        ("llm.example:443", "llm.example", True),
        ("llm.example:80", "llm.example", False),
        ("10.0.0.0/8", "10.1.2.3", True),
        ("10.0.0.0/8", "192.0.2.1", False),
        ("10.0.0.1:443", "10.0.0.1", True),
        ("[fd00::1]", "fd00::1", True),
        (",.,", "llm.example", False),
    ],
)
def test_no_proxy(no_proxy, host, direct):
    proxies = UpstreamProxies({"HTTPS_PROXY": "proxy.example:3128", "NO_PROXY": no_proxy})
    assert (proxies.route("https", host, 443) is None) == direct


def test_the_variable_for_a_scheme_wins_and_lower_case_wins():
    found = UpstreamProxies(
        {"https_proxy": "https://a", "HTTPS_PROXY": "http://b", "HTTP_PROXY": "", "ALL_PROXY": "c:1"}
    ).by_scheme
    assert {scheme: (each.scheme, each.address) for scheme, each in found.items()} == {
        "https": ("https", ("a", 443)),
        "http": ("http", ("c", 1)),
    }


@pytest.mark.parametrize(
    "url", ["socks5://me:secret@proxy.example", "http://me:secret@", "http://me:secret", "http://[secret"]
)
def test_an_unusable_proxy_is_named_without_its_password(url):
    with pytest.raises(ValueError, match=r"^ALL_PROXY is not") as raised:
        UpstreamProxies({"ALL_PROXY": url})
    assert "secret" not in str(raised.value)
