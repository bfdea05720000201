"""The report of a request to the gateway that failed without becoming an exchange."""

from mitmproxy import http

from toolmend.mend.failures import note_error_status, note_lost_connection
from toolmend.proxy import endpoints
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.redaction import credentials_of
from toolmend.report import Kind, Report
from toolmend.wire.errors import read_error
from toolmend.wire.unrepaired import falls_back_to_http

_USE_HTTP = 426


def failure_report(flow: http.HTTPFlow, *, was_passed_on: bool) -> Report | None:
    """None if it did not fail. One that `was_passed_on`, as for embeddings, has its upstream's answer."""
    report = Report(protocol=endpoints.protocol_of(flow.request))
    response = flow.response
    if flow.error and was_passed_on:
        report.status = 502
        note_lost_connection(report, flow.error.msg)
        return report
    if not response or response.status_code < 400:
        return None
    if response.status_code == _USE_HTTP and falls_back_to_http(flow.request.headers):
        return None
    status = report.status = response.status_code
    if was_passed_on:
        note_error_status(report, status, body_of(response))
        return report
    message = read_error(body_of(response)).message
    report.error(f"the gateway answered {status}: {message}", Kind.GATEWAY)
    if credentials := credentials_of(flow):
        report.rewrite(credentials.hide_text)
    return report
