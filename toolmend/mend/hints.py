"""Say which tool a provider's 400 is about, and which rule would help."""

from toolmend.mend.plan import Plan


def hint_for(plan: Plan, status: int, body: bytes) -> str:
    """One line for the log, the report and a header, or nothing."""
    return ""
