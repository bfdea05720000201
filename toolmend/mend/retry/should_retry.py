"""Whether what went wrong in a reply is the model's own failure, and could all be put right by asking again."""

from toolmend.calls import Ending
from toolmend.mend.plan import Plan
from toolmend.mend.reply.admission import forbidden
from toolmend.mend.retry.defects import RetryReason
from toolmend.mend.retry.failed_attempts import LONGEST_CALL
from toolmend.mend.retry.streams import FirstReply
from toolmend.rules.errors import Cause

_LONGEST_ERROR = 64 << 10


def is_unparsed(plan: Plan, error: bytes) -> bool:
    """Whether a server's error says that it could not parse its own model."""
    message = error[:_LONGEST_ERROR].decode(errors="replace")
    return plan.rules.known_errors.diagnose(message, [Cause.MODEL_OUTPUT]) is not None


def should_retry(plan: Plan, reply: FirstReply) -> bool:
    """For a complete reply with defects."""
    review = reply.review
    reason = review.defects[0].reason
    if review.beyond_help or any(len(each.written) > LONGEST_CALL for each in review.defects):
        return False
    if review.ending is Ending.BROKEN and reason is RetryReason.UNPARSED:
        return is_unparsed(plan, reply.kept.closing_error)
    if review.ending is not Ending.NORMAL:
        return False
    if reason in (RetryReason.EMPTY, RetryReason.NO_CALL):
        return not reply.kept.has_other_output
    in_text = [each for each in review.defects if each.place is None]
    if in_text and not plan.tool_config.parallel and len(review.defects) + len(review.well_formed) > 1:
        return False
    if any(each.tool and forbidden(plan, each.tool) for each in in_text):
        return False
    return not any(each.name in plan.hosted_names for each in review.defects if each.name)
