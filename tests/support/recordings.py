"""Saved flows, made with no proxy and read by a real mitmdump."""

import json

from mitmproxy import http
from mitmproxy.io import tnetstring
from mitmproxy.test import tflow

from tests.support.commands import mitmdump
from tests.support.exchanges import MENDER, body_of, request_for
from tests.support.replies import reply
from tests.support.tools import LS_TEXT
from toolmend.proxy.exchange import mend_again
from toolmend.proxy.launch.process import SCRIPT

CHAT = "/v1/chat/completions"
SECRET = "hush-hush/0123+x"


def asking(text):
    return request_for("openai-chat") | {"messages": [{"role": "user", "content": text}]}


def flow_of(url, body=b"", headers=(), answer=None, method="POST"):
    """As mitmproxy saves it without the addon."""
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    flow = tflow.tflow(req=http.Request.make(method, url, body, dict(headers)), live=False)
    if answer:
        headers = {"content-type": answer.content_type, **answer.headers}
        flow.response = http.Response.make(answer.status, body_of(answer), headers)
    return flow


def plain(text="Go.", said=LS_TEXT, host="llm.example", headers=()):
    return flow_of(f"https://{host}{CHAT}", asking(text), headers, reply("openai-chat", [said], 7))


def recorded(flow, mender=MENDER):
    assert mend_again(flow, mender)
    return flow


def dumped(*flows):
    """Not through mitmproxy's writers, which redact once the addon has been loaded in this process."""
    return b"".join(tnetstring.dumps(flow.get_state()) for flow in flows)


def saved(file, *flows):
    file.write_bytes(dumped(*flows))
    return file


def reread(folder, *arguments):
    """The file that mitmdump writes. What it prints is in `folder / "said"`."""
    ended = mitmdump("-n", "-s", SCRIPT, "--set", f"confdir={folder}", *arguments, "-w", folder / "again.mitm")
    assert ended.returncode == 0, ended.stdout + ended.stderr
    (folder / "said").write_text(ended.stdout)
    return folder / "again.mitm"
