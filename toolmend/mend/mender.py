"""Rules and memory together: the way in for the proxy and for programs."""

from copy import copy
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from toolmend import jsonio
from toolmend.calls import Ending
from toolmend.mend.context.attempts import ServerAttempts
from toolmend.mend.context.prompt_size import DEFAULT_CONTEXT, most_tokens
from toolmend.mend.context.sizing import RULE as CONTEXT
from toolmend.mend.context.sizing import Seen
from toolmend.mend.exchange import Exchange
from toolmend.mend.explain import MendedText, mend_text, offer_from
from toolmend.mend.memory import Memory
from toolmend.mend.retry.attempts import NO_SECOND_REQUESTS, SecondRequests
from toolmend.mend.retry.learned import LearnedRules, RuleFile
from toolmend.mend.retry.refit import ADVISED, Refitting, Target
from toolmend.mend.servers import Server
from toolmend.report import LONGEST_MODEL, Report
from toolmend.rules.loader import FALLBACK, RuleBook, load_rules
from toolmend.rules.provider import Provider
from toolmend.wire.protocols import protocol_for


class Mender:
    """`rules` is a folder of your own rule files. `provider` uses one provider's rules for all hosts.

    Raises RuleError for a mistake in a file, and ValueError for an unknown provider. Threads may share one.
    """

    def __init__(self, rules: Path | str | None = None, provider: str | None = None) -> None:
        self._folder = rules
        self.forced = provider or ""
        self.second_requests = SecondRequests()
        self._memory = Memory()
        self.book = self._load()

    def reload(self) -> None:
        """Read the rule files again. If that raises, the rules stay as they were."""
        self.book = self._load()

    def anew(self) -> "Mender":
        """The same rules, with nothing remembered."""
        fresh = copy(self)
        fresh._memory = Memory()
        return fresh

    def allowing(self, second_requests: SecondRequests) -> "Mender":
        """The same rules and memory, with other bounds on second requests."""
        twin = copy(self)
        twin.second_requests = second_requests
        return twin

    @property
    def memory(self) -> Memory:
        return self._memory

    @property
    def providers(self) -> list[Provider]:
        """Those whose rules can apply."""
        return [self.book.provider(self.forced)] if self.forced else list(self.book.providers.values())

    def provider_for(self, host: str) -> Provider:
        return self.book.provider(self.forced) if self.forced else self.book.for_host(host)

    def exchange(
        self, url: str, body: bytes | str, *, signed: bool = False, provider: str = "", report: Report | None = None
    ) -> Exchange | None:
        """Mend a request to `url`, by the rules of its host or of `provider`. None means that it is no LLM request.

        The exchange adds to `report`, if one is given.
        """
        parts = urlsplit(url)
        protocol = protocol_for(parts.path)
        if not protocol:
            return None
        if isinstance(body, str):
            body = body.encode(errors="backslashreplace")  # In JSON, this is a lone surrogate's own escape.
        host = parts.hostname or ""
        chosen = self._chosen(self.server(url, provider), body)
        return Exchange(
            chosen, protocol, parts.path, body, host=host, memory=self._memory, frozen=signed, report=report
        )

    def attempts(
        self,
        url: str,
        body: bytes,
        *,
        signed: bool = False,
        provider: str = "",
        route: str = "",
        report: Report | None = None,
    ) -> ServerAttempts | None:
        """`exchange`, for a driver whose caller can send more requests, as far as `second_requests` allows.

        `route` is the gateway's name for the upstream.
        """
        parts = urlsplit(url)
        protocol = protocol_for(parts.path)
        if not protocol:
            return None
        host = parts.hostname or ""
        report = report or Report()
        allowed = NO_SECOND_REQUESTS if signed else self.second_requests

        def make(rules: Provider) -> Exchange:
            return Exchange(
                rules, protocol, parts.path, body, host=host, memory=self._memory, frozen=signed, report=report
            )

        has_no_file = provider == FALLBACK and route not in ("", FALLBACK)  # As with --upstream NAME=URL.
        server = self.server(url, "" if has_no_file else provider)
        chosen = self._chosen(server, body)
        target = Target(chosen, server.address, self._file_for(chosen, host, route or provider))
        learned = allowed.learned and {key: each for key, each in allowed.learned.items() if key != CONTEXT}
        refitting = Refitting(make, target, report, memory=self._memory, most=allowed.refits, learned=learned)
        return ServerAttempts(refitting, allowed, server, translated=bool(route))

    def server(self, url: str, provider: str = "") -> Server:
        """The one at `url`, for which the caller may name a `provider`."""
        parts = urlsplit(url)
        name = self.forced or provider
        chosen = self.book.provider(name) if name else self.book.for_host(parts.hostname or "")
        named = chosen if name or chosen.name != FALLBACK else None
        return Server(self.book, self._memory.servers, parts, named, learns=self.second_requests.learned is None)

    def by_address(self, url: str) -> Provider:
        """The rules for `url` when no reply from there is remembered."""
        return self.server(url).by_address()

    def may_need_context(self, url: str, model: str, body: bytes) -> bool:
        """Whether a request to Ollama should name its context: it is long, or would undo the one that was raised."""
        allowed = self.second_requests
        if allowed.learned is not None:
            return CONTEXT in allowed.learned
        seen = self.server(url).seen(model[:LONGEST_MODEL]) or Seen()
        return allowed.refits > 0 and (seen.raised > 0 or most_tokens(body) > DEFAULT_CONTEXT)

    def learned(self, url: str, model: str) -> LearnedRules | None:
        """What refusals at `url` have shown the model to need."""
        return self._memory.learned((self.server(url).address, model, ADVISED))

    def rule_file(self, url: str, model: str) -> RuleFile:
        """The file in which a rule for this traffic would take effect."""
        server = self.server(url)
        return self._file_for(server.by_replies(model) or server.by_address(), server.url.hostname or "", "")

    def text(self, text: str | bytes | None, tools: Any, *, model: str = "", cut_off: bool = False) -> MendedText:
        """Lift the calls in a reply's text. `tools` is a list of tools or a whole request, in any protocol's form."""
        if isinstance(text, bytes):
            text = text.decode()
        rules = self.book.provider(self.forced or FALLBACK).rules(model)
        return mend_text(text or "", offer_from(tools), rules, Ending.CUT if cut_off else Ending.NORMAL)

    def _chosen(self, server: Server, body: bytes) -> Provider:
        """What a server's replies show counts for more than its port."""
        document = jsonio.parsed(body) if server.has_shown_itself else None
        if not isinstance(document, dict):
            return server.by_address()
        shown = server.by_replies(jsonio.string(document, "model")[:LONGEST_MODEL])
        return shown or server.by_address()

    def _file_for(self, provider: Provider, host: str, route: str) -> RuleFile:
        """One of a provider's name extends the shipped one."""
        if host and provider.name == FALLBACK and not (self.forced or route):
            return RuleFile("a new rule file", host)
        return RuleFile(f"{self.forced or route or provider.name}.yaml")

    def _load(self) -> RuleBook:
        book = load_rules(self._folder)
        if self.forced:
            book.provider(self.forced)
        return book
