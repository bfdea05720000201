"""Whether what went wrong in a reply is the model's own failure, and could all be put right by asking again."""

from toolmend.calls import Ending
from toolmend.mend.again.setbacks import Reason
from toolmend.mend.again.streams import FirstReply
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.rules.errors import Cause

_LONGEST_ERROR = 64 << 10


def is_unparsed(plan: Plan, error: bytes) -> bool:
    """Whether a server's error says that it could not parse its own model."""
    message = error[:_LONGEST_ERROR].decode(errors="replace")
    return plan.rules.known_errors.diagnose(message, [Cause.MODEL_OUTPUT]) is not None


def has_grounds(plan: Plan, reply: FirstReply) -> bool:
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
    return not any(each.name in plan.hosted_names for each in review.setbacks if each.name)
