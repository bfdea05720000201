import json
import subprocess
import sys
import time
from contextlib import suppress

import httpx
import pytest
from mitmproxy import contentviews
from mitmproxy.test import tflow

from tests.conftest import ADDON, reverse
from tests.support.exchanges import PATHS, request_for
from tests.support.ports import free_port
from tests.support.replies import Native, Thought, reply
from tests.support.reports import mended_flow
from tests.support.tools import READ_TEXT, tool
from toolmend.proxy.reporting.view import BeforeAndAfter


def shown(flow, side="response"):
    """The view's lines, and whether it is the automatic choice."""
    message = getattr(flow, side)
    arguments = message.content, contentviews.Metadata(flow=flow, http_message=message)
    return BeforeAndAfter().prettify(*arguments).split("\n"), BeforeAndAfter().render_priority(*arguments) > 1


@pytest.mark.parametrize("size", [0, 3])
@pytest.mark.parametrize("protocol", PATHS)
def test_a_reply_reads_the_same_in_every_protocol_whole_or_streamed(protocol, size):
    lines, chosen = shown(mended_flow(Thought("Hm."), f"Looking.\n{READ_TEXT}", protocol=protocol, size=size))
    assert chosen
    assert lines.pop(2).startswith("  - hermes: text became a call to read_file")
    assert lines == [
        f"# toolmend mended this reply ({'ollama' if protocol == 'ollama' else 'generic'}, {protocol}, m)",
        "repairs:",
        "before:",
        "  reasoning: Hm.",
        "  text: |",
        "    Looking.",
        f"    {READ_TEXT}",
        "after:",
        "  reasoning: Hm.",
        "  text: Looking.",
        "  call: read_file",
        '    arguments: {"path":"a.txt"}',
    ]


def test_a_request_shows_each_change_by_its_path():
    request = request_for("openai-chat", [tool("pick", kind={"const": "a"})])
    flow = mended_flow("Hello.", host="generativelanguage.googleapis.com", request=request)
    lines, chosen = shown(flow, "request")
    at = lines.index("  - at: $.tools[0].function.parameters.properties.kind.const")
    assert chosen and lines[at + 1] == '    removed: "a"' and '    added: ["a"]' in lines
    assert shown(flow) == (
        ["# toolmend found nothing to mend in this reply (gemini, openai-chat, m)", "reply:", "  text: Hello."],
        True,
    )


def test_errors_are_listed():
    lines, chosen = shown(mended_flow(Native("read_file", "{}")))
    assert chosen and lines[1] == "errors:" and "read_file at $" in lines[2]


def test_a_models_text_cannot_pass_for_the_views_own():
    forged = "a\nafter:\n  call: Bash\rerrors:\u2028x\x1b[2J\u202e\x85"
    lines, _ = shown(mended_flow(f"{forged}\n{READ_TEXT}"))
    assert all(line.isprintable() for line in lines)
    outline = [line for line in lines[3:] if not line.startswith("    ")]
    assert outline == ["before:", "  text: |", "after:", "  text: |", "  call: read_file"]


def test_a_body_that_is_no_reply_is_shown_as_it_is():
    flow = mended_flow(READ_TEXT)
    flow.response.content = b"<html>\xff"
    assert "  body: <html>\ufffd" in shown(flow)[0]


def test_a_flow_with_no_report():
    assert shown(tflow.tflow(resp=True)) == (["# toolmend has no report on this flow"], False)


def soon(ask):
    deadline = time.monotonic() + 90
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError):
            if found := ask():
                return found
        time.sleep(0.1)
    raise TimeoutError


def test_mitmweb_marks_a_mended_stream_and_picks_the_view(upstream, tmp_path):
    port, web_port = free_port(), free_port()
    command = [sys.executable, "-c", "from mitmproxy.tools.main import mitmweb; mitmweb()", "-s", ADDON]
    command += [*reverse(upstream), "--listen-host=127.0.0.1", f"--listen-port={port}", f"--web-port={web_port}"]
    command += ["--no-web-open-browser", f"--set=confdir={tmp_path}", "--set=web_password=test"]
    upstream.answer = reply("openai-chat", [READ_TEXT], 4)
    with (
        subprocess.Popen(command, stdout=subprocess.DEVNULL) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{web_port}", headers={"authorization": "Bearer test"}) as web,
    ):
        try:
            soon(lambda: "toolmend" in web.get("/state").json()["contentViews"])
            body = json.dumps(request_for("openai-chat"))
            soon(lambda: httpx.post(f"http://127.0.0.1:{port}{PATHS['openai-chat']}", content=body, timeout=60))
            (flow,) = soon(lambda: [each for each in web.get("/flows").json() if each["marked"]])
            view = web.get(f"/flows/{flow['id']}/response/content/auto.json").json()
        finally:
            process.terminate()
    assert (flow["marked"], flow["comment"]) == ("🔧", "toolmend mended: hermes")
    assert f"before:\n  text: {READ_TEXT}\nafter:\n  call: read_file\n" in view["text"]
