"""The baseline's whole script. Without it, mitmdump would hold an event stream until its end."""

from mitmproxy import http


def responseheaders(flow: http.HTTPFlow) -> None:
    if flow.response and "event-stream" in flow.response.headers.get("content-type", ""):
        flow.response.stream = True
