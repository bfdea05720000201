"""The baseline's whole script. Without it, mitmdump would hold an event stream until its end."""

import re

from mitmproxy import http


def responseheaders(flow: http.HTTPFlow) -> None:
    if flow.response and re.search("event-?stream", flow.response.headers.get("content-type", "")):
        flow.response.stream = True
