import re

import pytest

from tests.support.manual import page
from toolmend import Mender
from toolmend.bridge.exchange import GatewayExchange, RoutedRequest, route
from toolmend.bridge.routes import Refused, Routes
from toolmend.rules.loader import load_rules

MANUAL = page("gateway.md")


def routes(folder, *addresses, **files):
    for name, text in files.items():
        (folder / f"{name}.yaml").write_text(f"version: 1\n{text}")
    return Routes(load_rules(folder), addresses)


def test_a_file_adds_to_the_upstream_of_its_own_name_only(tmp_path):
    found = routes(tmp_path, gemini="extends: gemini\nupstream: {aliases: {fast: flash}}", mirror="extends: gemini")
    upstream, model = found.find("fast")
    assert (upstream.key_env, model, found.find("gemini/fast")[1]) == ("GEMINI_API_KEY", "flash", "flash")
    mirror, _ = found.find("mirror/m")
    assert (mirror.url, mirror.key_env) == ("", "")


def test_a_named_provider_beats_a_pattern_and_the_default_hides_no_misspelt_one(tmp_path):
    found = routes(
        tmp_path, own='upstream: {url: "http://127.0.0.1:1", aliases: {"*-pro": a, openai/x: b}, default: c}'
    )
    names = ("qwen/y-pro", "y-pro", "openai/x", "y", "")
    assert [found.find(name)[1] for name in names] == ["y-pro", "a", "b", "c", "c"]
    with pytest.raises(Refused, match="did you mean 'qwen'"):
        found.find("qwn/y")


@pytest.mark.parametrize("catch_all", ['aliases: {"*": local}', "default: local"])
@pytest.mark.parametrize(
    "model", ["Qwen/Qwen3-32B", "OpenAI/x", "mistralai/Devstral", "deepseek-ai/V3", "meta-llama/L", "gemini-3-pro"]
)
def test_the_users_route_wins_unless_a_provider_is_named_exactly(tmp_path, catch_all, model):
    found = routes(tmp_path, mine=f"upstream: {{{catch_all}}}")
    assert [found.find(model, client)[0].name for client in ("openai-chat", "gemini")] == ["mine", "mine"]
    assert found.find("qwen/Qwen3-32B")[0].name == "qwen"


def test_another_letter_case_names_a_provider_when_nothing_else_fits(tmp_path):
    assert routes(tmp_path).find("OpenAI/x")[0].name == "openai"


@pytest.mark.parametrize("name", ["sglang", "vllm2", "llama", "local", "GPU-Box"])
def test_an_address_makes_a_new_provider_that_inherits_no_key(tmp_path, name):
    found = routes(tmp_path, f"{name}=http://127.0.0.1:1/v1", generic="upstream: {key_env: KEY}")
    upstream, model = found.find(f"{name}/org/m")
    assert (upstream.name, upstream.provider, upstream.needs_key, model) == (name, "generic", False, "org/m")


@pytest.mark.parametrize(("name", "meant"), [("qwn", "qwen"), ("QWEN", "qwen"), ("llamacpp", "llama.cpp")])
def test_a_misspelt_provider_is_no_new_one(tmp_path, name, meant):
    with pytest.raises(ValueError, match=f"did you mean '{meant}'"):
        routes(tmp_path, f"{name}=http://127.0.0.1:1")


def test_only_a_gemini_client_may_leave_out_the_provider(tmp_path):
    found = routes(tmp_path)
    upstream, model = found.find("gemini-3-pro", "gemini")
    assert (upstream.name, model) == ("gemini", "gemini-3-pro")
    for model, client in (("gemini-3-pro", "openai-chat"), ("claude-opus", "anthropic"), ("nobody/m", "gemini")):
        with pytest.raises(Refused, match="No route"):
            found.find(model, client)


@pytest.mark.parametrize("start", ["/v1beta/gemini", "/v1beta/models/gemini", "/v1beta/models"])
def test_a_gemini_path_may_lack_its_models_part_or_its_provider(start):
    exchange = route(Mender(), f"{start}/g:streamGenerateContent?alt=sse", b"{}")
    assert exchange.url.endswith("googleapis.com/v1beta/models/g:streamGenerateContent?alt=sse")


def test_two_defaults_are_refused(tmp_path):
    with pytest.raises(ValueError, match="a and b both give a default"):
        routes(tmp_path, a="upstream: {default: x}", b="upstream: {default: y}")


@pytest.mark.parametrize(
    "url", ["localhost:8000", "ftp://h", "http://", "http://h:x", "http://me:hidden@h", "http://h?key=hidden"]
)
def test_a_wrong_address_is_refused_and_not_repeated(tmp_path, url):
    with pytest.raises(ValueError, match="upstream of qwen must be") as raised:
        routes(tmp_path, f"qwen={url}")
    assert "hidden" not in str(raised.value)


def test_a_models_name_cannot_steer_the_key_to_another_endpoint():
    crossing = route(Mender(), "/v1beta/models/gemini/..%2F..%2Ffiles%3Fx=:generateContent?key=k", b"{}")
    assert (
        crossing.url == "https://generativelanguage.googleapis.com/v1beta/models/..%2F..%2Ffiles%3Fx%3D:generateContent"
    )


def test_the_manual_lists_every_shipped_route():
    shipped = Routes(load_rules(None))
    upstreams = [shipped.find(name)[0] for name, _ in shipped.names() if name.endswith("/*")]
    listed = re.findall(r"^\| `([\w.]+)` \|(?: `(\w+)`)? \| `(http.*)` \|$", MANUAL, re.MULTILINE)
    assert listed == [(each.provider, each.key_env, each.url) for each in upstreams]


def test_the_manuals_rule_files(tmp_path):
    for name, text in re.findall(r"This `(\w+.yaml)`.*?```yaml\n(.*?)```", MANUAL, re.DOTALL):
        (tmp_path / name).write_text(text)
    found = routes(tmp_path)
    models = [found.find(each)[1] for each in ("claude-3-haiku-1", "claude-opus", "gpt-5")]
    assert models == ["qwen-flash", "qwen3-coder-plus", "qwen3-coder-plus"]
    assert found.find("gemini/g")[0].key_command[0] == "gcloud"


def test_vertex_is_spoken_to_as_gemini_under_the_given_address():
    mender, base = Mender(), "https://vertex.example/v1/projects/p/locations/l/publishers/google"
    body = b'{"model": "vertex/gemini-2.5-pro", "messages": [{"role": "user", "content": "Hi"}]}'
    crossing = GatewayExchange(
        mender, RoutedRequest(Routes(mender.book, [f"vertex={base}"]), "/v1/chat/completions", body)
    )
    assert (crossing.url, crossing.report.provider) == (f"{base}/models/gemini-2.5-pro:generateContent", "vertex")
