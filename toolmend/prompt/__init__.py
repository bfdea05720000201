"""Tools by prompt, for a model or a server with no tool support."""

from toolmend.calls import Offer
from toolmend.jsonio import Json
from toolmend.report import Report
from toolmend.rules.provider import Rules
from toolmend.wire.protocol import WireProtocol


def put_tools_in_prompt(protocol: WireProtocol, body: Json, offer: Offer, rules: Rules, report: Report) -> None:
    """Edit a request whose history is mended already, and report each change as a repair."""


def with_pointer(rules: Rules, status: int, body: bytes, report: Report) -> bytes:
    """An error's body for the client: the same bytes, unless it says that the model does not support tools."""
    return body
