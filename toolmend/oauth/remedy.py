"""Tell the user what to do about an error for insufficient scopes."""

import re
from collections.abc import Mapping

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.oauth.fields import LARGEST_BODY
from toolmend.report import Kind, Report, printable
from toolmend.rules.provider import Provider

SCOPE_STATUSES = (401, 403)  # The standard has 403, and OpenAI answers with either.

_LEAD = "[toolmend] The token lacks"
_ADVICE = (
    "A refresh cannot add a scope, so a fresh sign-in is needed: sign in again with the browser going through toolmend,"
    " or open the URL that `toolmend scopes URL` prints. If the provider refuses the scope for this program,"
    " use your own OAuth client or an API key. A restricted API key needs the permission."
)
_STANDARD_CODE = "insufficient_scope"
_GOOGLE_REASON = "ACCESS_TOKEN_SCOPE_INSUFFICIENT"
# A quoted value is taken whole, so that nothing within it passes for an attribute.
_ATTRIBUTE = re.compile(r'(?<![\w-])([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"?|([^\s,]+))')
_MISSING_SCOPES = re.compile(r"missing scopes?: (.{1,500}?)(?:\.\s|\.?$)", re.IGNORECASE)
_MESSAGE_KEYS = ("message", "error_description", "detail")


def with_remedy(provider: Provider, headers: Mapping[str, str], body: bytes, report: Report) -> bytes:
    """An error's body for the client: the same bytes, unless it is about scopes. Header names are in lower case."""
    if len(body) > LARGEST_BODY or (not provider.scopes and provider.rules().idle):
        return body
    document = jsonio.parsed(body)
    challenge = _attributes(headers.get("www-authenticate", ""))
    whole = next(iter(jsonio.objects(document if isinstance(document, list) else [document])), None)
    in_message = _named_in_message(whole or {})
    if not (challenge.get("error") == _STANDARD_CODE or in_message or (whole and _is_about_scopes(whole))):
        return body
    lacking = _lacking(provider, challenge.get("scope", "").split() or in_message)
    error = f"the token lacks {lacking}; a fresh sign-in is needed"
    if error not in report.errors:
        report.error(error, Kind.OAUTH)
    if _LEAD.encode() in body:
        return body
    own_advice = dict.fromkeys(rule.remedy for rule in provider.scopes if rule.remedy)
    remedy = " ".join([f"{_LEAD} {lacking}.", _ADVICE, *own_advice])
    if whole is not None:
        _append(whole, remedy)
        # Gemini's Chat endpoint wraps its error in a list, where OpenAI's SDKs do not look for a message.
        is_unwrapped = report.protocol.startswith("openai") and document == [whole]
        mended = jsonio.dumps(whole if is_unwrapped else document)
    elif not body.strip():
        mended = jsonio.dumps({"error": _STANDARD_CODE, "error_description": remedy})
    elif headers.get("content-type", "").lower().startswith("text/plain"):
        mended = body.rstrip() + b"\n" + remedy.encode() + b"\n"
    else:
        return body
    report.repaired("oauth", "error reply", "added the remedy for a missing scope")
    return mended


def _is_about_scopes(whole: Json) -> bool:
    """Errors about licences and organisations are 403 PERMISSION_DENIED as well."""
    error = jsonio.child(whole, "error")
    reasons = [each.get("reason") for each in jsonio.objects(error.get("details"))]
    return _GOOGLE_REASON in reasons or _STANDARD_CODE in (whole.get("error"), error.get("code"), error.get("type"))


def _attributes(challenge: str) -> dict[str, str]:
    """Of a WWW-Authenticate header. The first of each name counts."""
    return {name.lower(): quoted or bare for name, quoted, bare in reversed(_ATTRIBUTE.findall(challenge))}


def _named_in_message(whole: Json) -> list[str]:
    holder = jsonio.child(whole, "error") or whole
    for key in (*_MESSAGE_KEYS, "error"):
        if match := _MISSING_SCOPES.search(jsonio.string(holder, key)):
            return match[1].replace(",", " ").split()
    return []


def _lacking(provider: Provider, named: list[str]) -> str:
    """The server may name alternatives, as Google does, so the rules choose among its scopes where they can."""
    gains = list(dict.fromkeys(scope for rule in provider.scopes for scope in rule.gains))
    chosen = [scope for scope in gains if scope in named or not named]
    if chosen:
        return f"the scope {' '.join(chosen)}"
    if named:
        return f"a scope that no rule adds; the server names {printable(' '.join(named))}"
    return "a scope that this call needs"


def _append(whole: Json, remedy: str) -> None:
    holder = jsonio.child(whole, "error") or whole
    absent = "error_description" if isinstance(holder.get("error"), str) else "message"
    key = next((key for key in _MESSAGE_KEYS if isinstance(holder.get(key), str)), absent)
    holder[key] = f"{jsonio.string(holder, key)} {remedy}".lstrip()
