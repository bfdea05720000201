import base64
import gzip
import json
from urllib.parse import parse_qsl, urlencode

import pytest
from hypothesis import given
from hypothesis import strategies as st
from mitmproxy import http

from tests.support.authority import CLOUD, EMAIL, GEMINI_CLI, RETRIEVER
from toolmend.mend.mender import Mender
from toolmend.oauth.grants import CAPACITY, Grants
from toolmend.oauth.policy import is_sign_in
from toolmend.proxy.oauth import SignIns
from toolmend.rules.source import RuleError

AUTH, TOKEN = "login.example/auth", "login.example/token"
GOOGLE_AUTH, GOOGLE_TOKEN = "accounts.google.com/o/oauth2/v2/auth", "oauth2.googleapis.com/token"
IMPERSONATE = "iamcredentials.googleapis.com/v1/projects/-/serviceAccounts/a@b.example"
CODE = {"grant_type": "authorization_code", "code": "hush", "client_id": "c", "redirect_uri": "app:/"}
SIGN_IN = {"response_type": "code", "client_id": "c", "redirect_uri": "app:/"}
CREDENTIALS = {"grant_type": "client_credentials", "scope": "a"}
REFRESH = {"grant_type": "refresh_token", "refresh_token": "hush-r", "client_id": "c"}
JWT_BEARER = "urn:ietf:params:oauth:grant-type:jwt-bearer"
UNTOUCHED = (True, True)


def token(scope, refresh_token="hush-r"):
    return {"access_token": "hush-a", "refresh_token": refresh_token} | ({"scope": scope} if scope else {})


def jwt(**claims):
    return f"e30.{base64.urlsafe_b64encode(json.dumps(claims).encode()).decode().rstrip('=')}.hush"


def sent(flow):
    return (flow.request.urlencoded_form or flow.request.query).get("scope")


def shown(flow):
    return flow.response.json().get("scope")


@pytest.mark.parametrize(
    ("rule", "asked", "wanted"),
    [
        ({"add": ["x", "b"]}, "b a", "b a x"),
        ({"add": ["x y"]}, "a,b", "a,b,x,y"),
        ({"remove": ["b"]}, "b a c", "a c"),
        ({"remove": ["a"]}, "a", None),
        ({"replace": {"a": "x", "b": ["y", "z"], "c": "w"}}, "a b d", "d x y z"),
        ({"add": ["x"], "for_clients": ["c*"]}, "a", "a x"),
        ({"add": ["x"], "for_clients": ["d*"]}, "a", "a"),
        ({"add": ["x"], "sign_in": ["https://Login.example:8443/auth"]}, "a", "a x"),
        ({"remove": ["b"]}, "b ab", "b ab"),
    ],
)
def test_rules_change_urls_forms_and_client_credentials_alike(stage_for, rule, asked, wanted):
    stage, fields = stage_for(**rule), SIGN_IN | {"scope": asked}
    flows = [stage.get(AUTH, **fields), stage.post(AUTH, fields), stage.post(TOKEN, CREDENTIALS | fields)]
    assert [(sent(each), bool(each.report)) for each in flows] == [(wanted, wanted != asked)] * 3


def test_a_rule_that_changes_nothing_is_refused(stage_for):
    with pytest.raises(RuleError, match="'add' is missing"):
        stage_for()


def test_a_rule_without_token_endpoints_stays_on_its_sign_in_endpoint(stage_for):
    stage = stage_for({"own.yaml": f"version: 1\noauth: [{{sign_in: [{AUTH}], when_scope: a, add: [x]}}]"})
    assert (sent(stage.get(AUTH, scope="a")), sent(stage.post(TOKEN, CREDENTIALS))) == ("a x", "a")


@pytest.mark.parametrize(
    ("form", "headers"),
    [
        ({"client_id": "cli 1"}, {}),
        ({}, {"authorization": "Basic " + base64.b64encode(b"cli+1:hush").decode()}),
        ({"client_assertion": jwt(sub="cli 1")}, {}),
    ],
)
def test_a_spared_client_is_known_wherever_its_id_stands(stage_for, form, headers):
    flow = stage_for(add=["x"], never_for_clients=["cli 1"]).post(TOKEN, CREDENTIALS | form, token("a"), 200, headers)
    assert flow.untouched == UNTOUCHED
    assert flow.report.warnings == ["x was not added: the provider refuses that under this client id"]


@pytest.mark.parametrize("colon", [":", "%3A"])
def test_impersonation(google, colon):
    body = {"delegates": None, "scope": [CLOUD], "lifetime": "3600s"}
    flow = google.post(f"{IMPERSONATE}{colon}generateAccessToken", json.dumps(body).encode(), {"accessToken": "hush"})
    assert (flow.request.json(), flow.untouched[1]) == (body | {"scope": [CLOUD, RETRIEVER]}, True)


@pytest.mark.parametrize(
    ("url", "form", "headers", "warning"),
    [
        (GOOGLE_TOKEN, {"grant_type": JWT_BEARER, "assertion": jwt(scope=CLOUD)}, {}, RETRIEVER),
        (GOOGLE_TOKEN, {"grant_type": JWT_BEARER, "assertion": jwt(scope=CLOUD), "scope": CLOUD}, {}, RETRIEVER),
        (GOOGLE_TOKEN, {"grant_type": JWT_BEARER, "assertion": "a.hush.c"}, {}, "could not be read"),
        (GOOGLE_TOKEN, {"grant_type": JWT_BEARER, "assertion": jwt(scope=f"{CLOUD} {RETRIEVER}")}, {}, None),
        (GOOGLE_TOKEN, {"grant_type": JWT_BEARER, "assertion": jwt(target_audience="b")}, {}, None),
        (GOOGLE_TOKEN, CREDENTIALS | {"scope": CLOUD}, {"signature": "s=:hush:"}, RETRIEVER),
        (GOOGLE_AUTH, {"request": jwt(scope=CLOUD), "scope": CLOUD}, {}, RETRIEVER),
        (GOOGLE_AUTH, {"request_uri": "hush", "scope": CLOUD}, {}, None),
        (GOOGLE_AUTH, {"request_uri": "urn:ietf:params:oauth:request_uri:hush", "scope": CLOUD}, {}, None),
    ],
)
def test_what_is_signed_passes_with_a_warning_if_it_matters(google, url, form, headers, warning):
    flow = google.post(url, form, token(None), headers=headers)
    assert flow.untouched == UNTOUCHED
    assert warning in flow.report.warnings[0] if warning else flow.report is None
    assert "hush" not in str(flow.report)


@pytest.mark.parametrize(
    ("url", "form", "granted"),
    [
        (GOOGLE_TOKEN, CODE, EMAIL),
        (GOOGLE_TOKEN, CODE | {"client_id": GEMINI_CLI}, CLOUD),
        (GOOGLE_TOKEN, REFRESH | {"scope": EMAIL}, EMAIL),
        (GOOGLE_TOKEN, REFRESH | {"scope": CLOUD, "client_id": GEMINI_CLI}, CLOUD),
        (GOOGLE_TOKEN, REFRESH, f"{CLOUD} {RETRIEVER}"),
        (GOOGLE_TOKEN, {"grant_type": "urn:ietf:params:oauth:grant-type:token-exchange", "scope": CLOUD}, None),
        (GOOGLE_TOKEN, {"scope": CLOUD}, None),
        (GOOGLE_AUTH, [("scope", CLOUD), ("scope", CLOUD)], None),
        (TOKEN, CODE, f"{CLOUD} {RETRIEVER}"),
    ],
)
def test_unrelated_exchanges_pass_unreported(google, url, form, granted):
    flow = google.post(url, form, token(granted))
    assert (flow.untouched, flow.report) == (UNTOUCHED, None)


@pytest.mark.parametrize(
    ("sign_ins", "granted", "told"),
    [
        (["a b"], "x b a", "b a"),
        (["a b"], "a openid x", "a openid"),  # What the server changed is not hidden.
        (["a x"], "a x", "a x"),
        (["a"], "x", "x"),  # No scopes would mean "as requested".
        (["a", "a"], "a x", "a"),
        (["a", "a x"], "a x", None),
        ([], "a x", None),
    ],
)
@pytest.mark.parametrize("pkce", [{}, {"code_challenge": "plain", "code_verifier": "plain"}])
def test_what_the_client_is_told(stage_for, sign_ins, granted, told, pkce):
    stage = stage_for(add=["x"])
    for scope in sign_ins:
        stage.get(AUTH, **SIGN_IN, **pkce, scope=scope)
    flow = stage.post(TOKEN, CODE | pkce, token(granted))
    assert (flow.response.json(), flow.untouched) == (token(told), (True, told == granted))
    assert told == granted or granted in flow.report.repairs[0].summary


@pytest.mark.parametrize(("granted", "told"), [("b y z", "b a"), ("b y", "b y"), ("b", "b"), ("z", "z")])
def test_a_replaced_scope_is_shown_only_if_its_replacements_were_granted(stage_for, granted, told):
    stage = stage_for(replace={"a": ["y", "z"]})
    stage.get(AUTH, **SIGN_IN, scope="a b")
    assert shown(stage.post(TOKEN, CODE, token(granted))) == told


def test_scopes_beside_an_assertion_are_changed(stage_for):
    form = {"grant_type": JWT_BEARER, "assertion": jwt(sub="me"), "scope": "a"}
    flow = stage_for(add=["x"]).post(TOKEN, form, token("a x"))
    assert (dict(flow.request.urlencoded_form), shown(flow)) == (form | {"scope": "a x"}, "a")


def test_a_refresh_whose_every_scope_is_removed_does_not_ask_for_the_whole_grant(stage_for):
    assert sent(stage_for(remove=["a"]).post(TOKEN, REFRESH | {"scope": "a"})) == "a"


def test_a_sign_in_that_no_rule_is_about(stage_for):
    stage = stage_for(add=["x"])
    stage.get(AUTH, **SIGN_IN, scope="b", code_challenge="plain")
    with_earlier_grants = stage.post(TOKEN, CODE | {"code_verifier": "plain"}, token("a b x"))
    assert with_earlier_grants.untouched == UNTOUCHED
    stage.get(AUTH, **SIGN_IN, scope="b")  # It is abandoned, and the next one misses the proxy.
    assert shown(stage.post(TOKEN, CODE, token("a x"))) is None


def test_a_code_exchange_that_repeats_the_scopes(stage_for):
    stage = stage_for(add=["x"])
    stage.get(AUTH, **SIGN_IN, scope="a")
    flow = stage.post(TOKEN, CODE | {"scope": "a"}, token("a x"))
    assert (sent(flow), shown(flow)) == ("a x", "a")


def test_a_reply_without_scopes_grants_what_was_sent(stage_for):
    stage = stage_for(add=["x"])
    stage.get(AUTH, **SIGN_IN, scope="a")
    assert stage.post(TOKEN, CODE, token(None)).report is None
    assert sent(stage.post(TOKEN, REFRESH | {"scope": "a"})) == "a x"


def test_a_compressed_form_as_a_reply(stage_for):
    headers = {"content-type": "application/x-www-form-urlencoded"}
    response = http.Response.make(200, b"access_token=h%75sh&scope=a%2Cx", headers)
    response.encode("gzip")
    request = http.Request.make("POST", f"https://{TOKEN}", urlencode(CREDENTIALS), headers)
    flow = stage_for(add=["x"]).run(request, response)
    assert gzip.decompress(flow.response.raw_content) == b"access_token=h%75sh&scope=a"


def test_a_refusal_or_a_broken_connection_still_reports_the_change(stage_for):
    stage = stage_for(add=["x"])
    refused = stage.post(TOKEN, CREDENTIALS, {"error": "invalid_scope", "error_description": "hush"}, 400)
    assert (refused.untouched[1], "never_for_clients" in refused.report.errors[0]) == (True, True)
    broken = stage.run(http.Request.make("POST", f"https://{TOKEN}?{urlencode(CREDENTIALS)}"))
    assert broken.report.repairs[0].summary == "added x"


def test_a_grant_is_learnt_follows_rotation_and_is_forgotten_when_refused(stage_for):
    stage = stage_for(add=["x"])
    first = stage.post(TOKEN, REFRESH | {"scope": "a"}, token("a x", "r2"))
    assert (sent(first), shown(first), "a x" in first.report.repairs[1].summary) == (None, "a", True)
    assert sent(stage.post(TOKEN, REFRESH | {"scope": "a", "refresh_token": "r2"}, token("a x", "r3"))) == "a x"
    again = REFRESH | {"scope": "a", "refresh_token": "r3"}
    assert sent(stage.post(TOKEN, again, {"error": "invalid_scope"}, 400)) == "a x"
    assert sent(stage.post(TOKEN, again)) is None


def test_a_rule_can_keep_a_refresh_narrow(stage_for):
    flow = stage_for(add=["x"], refresh_whole_grant=False).post(TOKEN, REFRESH | {"scope": "a"}, token("a"))
    assert (flow.untouched, "lacks x" in flow.report.warnings[0]) == (UNTOUCHED, True)


def test_any_login_completes_and_refreshes_within_its_grant(stage_for):
    stage = stage_for(add=["x"], remove=["b"], replace={"c": ["y", "z"]})

    @given(
        st.lists(st.sampled_from("abcdxy"), min_size=1, unique=True),
        st.sets(st.sampled_from("xyz")),
        st.booleans(),
        st.lists(st.booleans(), min_size=3, max_size=3),
    )
    def check(asked, declined, browser_uses_proxy, restarts):
        stage.sign_ins, scope = SignIns(), " ".join(asked)
        requested = sent(stage.get(AUTH, **SIGN_IN, scope=scope)) if browser_uses_proxy else scope
        grant = {*requested.split()} - (declined - {*asked})
        for at, restart in enumerate(restarts):
            stage.sign_ins = SignIns() if restart else stage.sign_ins
            form = REFRESH | {"scope": scope} if at else CODE
            scopes = {*(sent(stage.post(TOKEN, form)) or "").split()} or grant
            assert scopes <= grant
            assert scopes >= grant & {*"adxyz"}
            told = shown(stage.post(TOKEN, form, token(" ".join(sorted(scopes)))))
            lost_c = "c" in asked and declined - {"x", *asked}
            # Without the link, a part of a rule's work is not recognised.
            if not (restarts[0] and declined) and not lost_c:
                assert told is None or {*told.split()} == {*asked}

    check()


def test_other_fields_keep_their_bytes_and_a_second_pass_changes_nothing(stage_for):
    stage = stage_for(add=["x"], remove=["b"])
    part = st.binary(max_size=12).filter(lambda raw: b"{" not in raw and b"scope" not in raw)

    @given(part, part, st.sampled_from([b"a", b"b+a", b"a%20%ff+b"]))
    def check(before, after, scope):
        once = stage.post(AUTH, before + b"&scope=" + scope + b"&" + after).request.content
        middle = once.removeprefix(before + b"&").removesuffix(b"&" + after)
        assert [(name, value.split()[-1]) for name, value in parse_qsl(middle.decode())] == [("scope", "x")]
        assert stage.post(AUTH, once).untouched == UNTOUCHED

    check()


def test_odd_messages_raise_nothing_and_no_secret_is_reported(stage_for):
    stage = stage_for(add=["x"])
    odd = st.sampled_from([None, 1, [], [1], {}, "", "hush", "hush\ud800", ["hush"], "a.hush.c", "a.W10.c", "é.é.é"])
    secrets = ["assertion", "client_assertion", "request", "code_verifier", "device_code", "refresh_token", "error"]
    messages = st.fixed_dictionaries(
        {"access_token": odd, "scope": st.sampled_from(["a", ["a"], "a x", "a \ud800", [1], 2, "", ","])},
        optional=dict.fromkeys(secrets, odd)
        | {"grant_type": st.sampled_from(["refresh_token", "authorization_code", "client_credentials", 1])},
    )

    @given(st.sampled_from([AUTH, TOKEN]), messages, messages, st.sampled_from(["Basic é", "Basic hush", ""]))
    def check(url, request, reply, authorization):
        flow = stage.post(url, json.dumps(request).encode(), reply, headers={"authorization": authorization})
        assert "hush" not in str(flow.report and flow.report.to_json())

    check()


def test_observing_changes_nothing_and_teaches_nothing(stage_for):
    stage = stage_for(add=["x"])
    stage.observing = True
    flows = [stage.get(AUTH, **SIGN_IN, scope="a"), stage.post(TOKEN, CREDENTIALS, token("a x"))]
    assert [(each.untouched, len(each.report.repairs)) for each in flows] == [(UNTOUCHED, 1), (UNTOUCHED, 2)]
    stage.post(TOKEN, CODE, token(None))
    stage.observing = False
    assert sent(stage.post(TOKEN, REFRESH | {"scope": "a"})) is None


def test_saved_flows(stage_for):
    stage = stage_for(add=["x"])
    url = http.Request.make("GET", f"https://{AUTH}?scope=a")
    assert sent(stage.run(url, live=False)) == "a x"
    assert sent(stage.run(url, live=False, metadata={"toolmend": {}})) == "a"
    refresh = http.Request.make("POST", f"https://{TOKEN}?grant_type=refresh_token&refresh_token=REDACTED&scope=a")
    flow = stage.run(refresh, http.Response.make(200, json.dumps(token("a"))), live=False)
    assert (flow.untouched, flow.report) == (UNTOUCHED, None)


def test_passthrough_leaves_sign_ins_alone(google):
    google.mender = Mender(provider="passthrough")
    assert google.get(GOOGLE_AUTH, scope=CLOUD).untouched == UNTOUCHED


def test_the_cache_is_bounded_and_holds_no_token():
    grants = Grants()
    last = CAPACITY // 1000
    for at in range(last + 1):
        grants.keep_grant(f"hush{at}", ["a" * 1000])
    grants.keep_grant(f"hush{last - 1}", ["a" * 10_000])
    assert [bool(grants.grant(f"hush{at}")) for at in (0, last - 1000, last - 1, last)] == [False, True, False, True]
    assert "hush" not in str(vars(grants._granted))


@pytest.mark.parametrize(
    ("host", "target", "expected"),
    [
        ("Accounts.google.com.", "/v3/signin/challenge/pwd", True),
        ("www.googleapis.com", "/oauth2/v4/token?a=b", True),
        ("www.googleapis.com", "/drive/v3/files", False),
        ("generativelanguage.googleapis.com", "/v1beta/models", False),
    ],
)
def test_which_addresses_hold_credentials(shipped, host, target, expected):
    assert is_sign_in(host, target, shipped.providers) == expected
