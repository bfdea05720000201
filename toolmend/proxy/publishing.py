"""Put each report where people look: the flow, the log and the report file."""

import logging

from mitmproxy import http

from toolmend import jsonio
from toolmend.proxy.recording import REPORT_KEY
from toolmend.proxy.settings import Settings
from toolmend.report import Report, printable

logger = logging.getLogger(__name__)


class Publisher:
    def running(self) -> None:
        """Called once, when the proxy is up."""

    def metrics(self) -> http.Response:
        return http.Response.make(404)

    def publish(self, flow: http.HTTPFlow, report: Report, settings: Settings | None, *, keeping: bool) -> None:
        """`keeping` says whether the flow is saved or shown afterwards."""
        flow.metadata[REPORT_KEY] = plain = report.to_json()
        lead = "toolmend (observing)" if settings and settings.observing else "toolmend"
        for kind, line in report.lines():
            logger.log(logging.INFO if kind == "repair" else logging.WARNING, "%s %s", lead, line)
        for warning in report.warnings if report.protocol == "oauth" else ():
            logger.warning("toolmend: %s", printable(warning))
        if settings and (file := settings.report_file):
            request = flow.request
            where = {
                "time": request.timestamp_start,
                "host": request.pretty_host,
                "path": request.path.partition("?")[0],
            }
            try:
                with file.open("ab") as stream:
                    stream.write(jsonio.dumps(where | plain) + b"\n")
            except OSError as error:
                logger.warning("toolmend: cannot write to %s: %s", file, error.strerror)
