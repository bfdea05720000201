"""Tell the user what to do about a 403 for insufficient scopes."""

from collections.abc import Mapping

from toolmend.report import Report
from toolmend.rules.provider import Provider


def with_remedy(provider: Provider, headers: Mapping[str, str], body: bytes, report: Report) -> bytes:
    """The body of a 403 for the client: the same bytes, unless it is about scopes. Header names are in lower case."""
    return body
