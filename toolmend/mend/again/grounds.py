"""Whether what went wrong in a reply is the model's own failure, and could all be put right by asking again."""

from toolmend.calls import Ending
from toolmend.jsonio import Json
from toolmend.mend.again.setbacks import Reason
from toolmend.mend.again.streams import FirstReply
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.rules.errors import Cause
from toolmend.wire.protocol import WireProtocol
from toolmend.wire.tools import ToolKind

_LONGEST_ERROR = 64 << 10


def is_unparsed(plan: Plan, error: bytes) -> bool:
    """Whether a server's error says that it could not parse its own model."""
    message = error[:_LONGEST_ERROR].decode(errors="replace")
    return plan.rules.known_errors.diagnose(message, [Cause.MODEL_OUTPUT]) is not None


def has_grounds(plan: Plan, protocol: WireProtocol, request: Json, reply: FirstReply) -> bool:
    """For a complete reply with setbacks."""
    review = reply.review
    reason = review.setbacks[0].reason
    if review.beyond_help:
        return False
    if review.ending is Ending.BROKEN and reason is Reason.UNPARSED:
        return is_unparsed(plan, reply.kept.closing_error)
    if review.ending is not Ending.NORMAL:
        return False
    if reason in (Reason.EMPTY, Reason.NO_CALL):
        return not reply.kept.has_other_output
    in_text = [each for each in review.setbacks if each.place is None]
    if in_text and not plan.offer.parallel and len(review.setbacks) + len(review.sound) > 1:
        return False
    if any(each.tool and forbidden(plan, each.tool) for each in in_text):
        return False
    hosted = _hosted_names(protocol, request)
    return not any(each.name in hosted for each in review.setbacks if each.name)


def _hosted_names(protocol: WireProtocol, request: Json) -> set[str]:
    """These tools are declared, though no call to them can be checked."""
    hosted = [each for each in protocol.tool_entries(request) if each.kind is ToolKind.HOSTED]
    return {name for each in hosted for name in (each.name, str(each.node.get("name")))}
