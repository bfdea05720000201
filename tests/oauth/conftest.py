import json
from urllib.parse import urlencode

import pytest
from mitmproxy import http
from mitmproxy.test import tflow

from toolmend.mend.mender import Mender
from toolmend.proxy.oauth import SignIns

FORM = {"content-type": "application/x-www-form-urlencoded"}


class Stage:
    """`SignIns` in process, called as the hooks call it."""

    def __init__(self, mender, observing=False):
        self.mender, self.observing, self.sign_ins = mender, observing, SignIns()

    def get(self, url, **query):
        return self.run(http.Request.make("GET", f"https://{url}?{urlencode(query)}"))

    def post(self, url, form, reply=None, status=200, headers=None):
        body = form if isinstance(form, bytes) else urlencode(form)
        response = http.Response.make(status, json.dumps(reply, indent=1), {"content-type": "application/json"})
        return self.run(http.Request.make("POST", f"https://{url}", body, FORM | (headers or {})), response)

    def run(self, request, response=None, **state):
        """The flow, with its `report`, and with `untouched` for each message."""
        flow = tflow.tflow(req=request.copy())
        vars(flow).update(state)
        first = self.sign_ins.request(flow, self.mender, observing=self.observing)
        flow.response = response and response.copy()
        second = self.sign_ins.response(flow, self.mender, observing=self.observing)
        assert not (first and second)
        flow.report = first or second
        flow.untouched = (flow.request.data == request.data, not response or flow.response.data == response.data)
        return flow


@pytest.fixture(scope="session")
def shipped():
    return Mender()


@pytest.fixture
def google(shipped):
    return Stage(shipped)


@pytest.fixture
def stage_for(tmp_path):
    """A stage for the files that are given by name, or for one rule about login.example."""

    def make(files=None, provider=None, **rule):
        rule = {"sign_in": ["login.example/auth"], "token": ["login.example/token"], "when_scope": "a"} | rule
        for name, text in (files or {"own.yaml": json.dumps({"version": 1, "oauth": [rule]})}).items():
            (tmp_path / name).write_text(text)
        return Stage(Mender(tmp_path, provider))

    return make
