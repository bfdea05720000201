"""The mark and the comment that pick a flow out in mitmweb's and mitmproxy's lists."""

from typing import Any

from mitmproxy import http

from toolmend.jsonio import Json
from toolmend.report import printable


def mark(flow: http.HTTPFlow, report: Json, earlier: Any) -> None:
    """What stands on the flow is the user's own, and stays, unless the flow's `earlier` report put it there."""
    marker, comment = _notice(report)
    try:
        old_marker, old_comment = _notice(earlier)
    except (KeyError, TypeError):
        old_marker = old_comment = ""
    if flow.marked in ("", old_marker):
        flow.marked = marker
    if flow.comment in ("", old_comment):
        flow.comment = comment


def _notice(report: Json) -> tuple[str, str]:
    rules, errors = ", ".join(dict.fromkeys(each["rule"] for each in report["repairs"])), report["errors"]
    if not (rules or errors):
        return "", ""
    marker, verb = (":eyes:", "would mend") if "observed" in report else (":wrench:", "mended")
    parts = [f"{verb}: {rules}"] if rules else []
    if errors:
        parts.append(f"found {f'{len(errors)} errors, first' if errors[1:] else 'an error'}: {errors[0]}")
    return ":warning:" if errors else marker, printable(f"toolmend {'; '.join(parts)}")
