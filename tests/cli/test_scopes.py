from urllib.parse import quote

import pytest
from click.testing import CliRunner

from tests.support.authority import CLOUD, GEMINI_CLI, RETRIEVER
from toolmend.cli.main import main

URL = f"https://accounts.google.com:443/o/oauth2/auth?state=a%2Bb+c&scope={CLOUD}&code_challenge=x#part"


def run(*arguments, **options):
    return CliRunner().invoke(main, ["scopes", *arguments], **options)


def test_only_the_scope_changes_even_in_a_wrapped_url_and_only_once():
    widened = URL.replace("&code", f"%20{quote(RETRIEVER, safe='')}&code")
    results = [run(URL), run("-", input=f"{URL[:60]}\r\n  {URL[60:]}\n"), run(widened)]
    assert [(each.exit_code, each.stdout) for each in results] == [(0, f"{widened}\n")] * 3
    assert [each.stderr.split()[0] for each in results] == ["added", "added", "unchanged:"]


def test_a_client_of_googles_own_is_told_why_not():
    result = run(url := URL.replace("?", f"?client_id={GEMINI_CLI}&"))
    assert (result.stdout, "under this client id" in result.stderr) == (f"{url}\n", True)


@pytest.mark.parametrize("url", ["", "accounts.google.com/o/oauth2/auth?state=hush", "https://a.example/hush"])
def test_what_is_no_sign_in_url_is_refused_and_not_repeated(url):
    result = run(url)
    assert (result.exit_code, "whole sign-in URL" in result.stderr, "hush" in result.output) == (2, True, False)
