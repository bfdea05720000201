from urllib.parse import quote

import httpx
import pytest

from tests.support.upstream import Answer

AUTH = "https://www.googleapis.com/auth/"
CLOUD, RETRIEVER = AUTH + "cloud-platform", AUTH + "generative-language.retriever"


def target(client="own.example", scopes=("openid", CLOUD), path="/o/oauth2/v2/auth"):
    return f"{path}?state=a%2Bb+c&scope={'+'.join(quote(each, safe='') for each in scopes)}&client_id={client}"


def arrives(proxy, upstream, path, host="accounts.google.com"):
    upstream.answer = Answer(b"")
    httpx.get(proxy.url + path, headers={"host": host})
    return upstream.requests[-1].path


@pytest.mark.parametrize("path", ["/o/oauth2/v2/auth", "/o/oauth2/auth"])
def test_a_cloud_platform_sign_in_gains_the_scope_and_nothing_else_changes(proxy, upstream, path):
    added = "%20" + quote(RETRIEVER, safe="")
    assert arrives(proxy, upstream, target(path=path)) == target(path=path).replace("&client_id", added + "&client_id")


@pytest.mark.parametrize(
    "path",
    [
        target(scopes=[CLOUD, RETRIEVER]),
        target(scopes=[CLOUD + ".read-only"]),
        target(client="681255809395-x.apps.googleusercontent.com"),
        target(client="32555940559.apps.googleusercontent.com"),
        target(client="764086051850-x.apps.googleusercontent.com"),
        target(path="/signin"),
    ],
)
def test_other_sign_ins_are_left_alone(proxy, upstream, path):
    assert arrives(proxy, upstream, path) == path


def test_another_host_is_left_alone(proxy, upstream):
    assert arrives(proxy, upstream, target(), "login.example") == target()
