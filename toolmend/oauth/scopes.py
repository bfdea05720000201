"""Add scopes to a sign-in URL. Only the `scope` parameter is touched, and only by appending to it."""

from collections.abc import Iterable
from fnmatch import fnmatchcase
from urllib.parse import quote, unquote_plus

from toolmend.report import Report
from toolmend.rules.provider import Provider


def widen(host: str, target: str, providers: Iterable[Provider]) -> tuple[str, Report | None]:
    """The request target (path and query) to send, and a report if a rule applied."""
    path, _, query = target.partition("?")
    if "scope=" not in query:
        return target, None
    fields = query.split("&")
    pairs = [(unquote_plus(key), unquote_plus(value)) for key, _, value in (each.partition("=") for each in fields)]
    places = [at for at, (key, _) in enumerate(pairs) if key == "scope"]
    if len(places) != 1:
        return target, None
    scopes, client = pairs[places[0]][1].split(), dict(pairs).get("client_id", "")
    report = None
    for provider in providers:
        for rule in provider.scopes:
            missing = [scope for scope in rule.add if scope not in scopes]
            at_sign_in = any(fnmatchcase(host.lower() + path, glob) for glob in rule.sign_in)
            if not (at_sign_in and missing and rule.when_scope in scopes):
                continue
            report = report or Report(provider.name, "oauth")
            if any(fnmatchcase(client, glob) for glob in rule.never_for_clients):
                report.warn(f"{' '.join(missing)} was not added: the provider refuses it under this client id")
                continue
            fields[places[0]] += "".join("%20" + quote(scope, safe="") for scope in missing)
            report.repaired("oauth", "scope", f"added {' '.join(missing)}", scopes, [*scopes, *missing])
            scopes = [*scopes, *missing]
    return f"{path}?{'&'.join(fields)}", report
