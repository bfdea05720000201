"""Reports and flows of real exchanges, for the tests of what shows them."""

import json

from mitmproxy import http
from mitmproxy.test import tflow

from tests.support.exchanges import MENDER, PATHS, body_of, exchange, mended, request_for
from tests.support.replies import reply
from toolmend.proxy.exchange import mend_again


def report_of(*parts, model="m", host="llm.example", **fields):
    begun = exchange("openai-chat", host, model=model, **fields)
    mended(begun, reply("openai-chat", parts))
    return begun.report


def as_first_released(report):
    return {key: each for key, each in report.items() if key != "model" and not key.startswith("valid_calls")}


def plain_flow(*parts, protocol="openai-chat", size=0, host="llm.example", request=None):
    """As mitmproxy records it with no addon."""
    answer, url = reply(protocol, parts, size), f"https://{host}{PATHS[protocol].format(model='m')}"
    flow = tflow.tflow(live=False)
    flow.request = http.Request.make("POST", url, json.dumps(request or request_for(protocol)))
    flow.response = http.Response.make(200, body_of(answer), {"content-type": answer.content_type})
    return flow


def mended_flow(*parts, **details):
    mend_again(flow := plain_flow(*parts, **details), MENDER)
    return flow
