"""One exchange through the gateway: routed, translated if need be, and mended in the provider's protocol."""

from collections.abc import Mapping
from copy import copy
from dataclasses import replace
from typing import TYPE_CHECKING, Protocol
from urllib.parse import urlsplit

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable, for_client, retry_after
from toolmend.bridge.fitting import fit_for, protocol_for
from toolmend.bridge.routes import Refused, Routes, Upstream
from toolmend.jsonio import Json
from toolmend.mend.commands import Question
from toolmend.mend.interfaces import Attempting
from toolmend.mend.mender import Mender
from toolmend.mend.observe import Observed
from toolmend.mend.refusals import ErrorReply
from toolmend.mend.request.settings import applies
from toolmend.mend.retry.refit import REFIT
from toolmend.mend.stages import Chain, End, Stage
from toolmend.report import Kind, Report
from toolmend.rules.fitting import Fitting
from toolmend.rules.provider import Rules
from toolmend.wire import protocols
from toolmend.wire.errors import read_error
from toolmend.wire.protocols import PROTOCOLS, gateway_endpoint

if TYPE_CHECKING:
    from toolmend.bridge.reply import TranslatedReply
    from toolmend.bridge.translation import Translation

_KEPT_QUERY = ("alt=sse", "beta=true")  # Any other may hold the client's key.
_FOR_THE_CONTEXT = Fitting("context", send_as="ollama")  # Only Ollama's own API takes num_ctx.
_ESTIMATED = ("/messages/count_tokens", "countTokens")


def client_protocol(target: str) -> str | None:
    """The protocol that the gateway serves at this path."""
    endpoint = gateway_endpoint(target)
    return endpoint.protocol.name if endpoint else None


class Router(Protocol):
    def find(self, model: str, client: str = "") -> tuple[Upstream, str]: ...


class RoutedRequest:
    """A client's request with its route. Raises Refused."""

    def __init__(self, routes: Router, target: str, body: bytes) -> None:
        endpoint = gateway_endpoint(target)
        if not endpoint:
            paths = ", ".join(f"/v1{path}" for each in PROTOCOLS.values() for path in each.gateway_paths)
            raise Refused(404, f"The gateway serves /v1/models, {paths}.")
        self._endpoint = endpoint
        self._target = target
        self._query = "&".join(each for each in target.partition("?")[2].split("&") if each in _KEPT_QUERY)
        self.client = endpoint.protocol.name
        self.body = body
        self.document = _document(body)
        self.upstream, self.model = routes.find(endpoint.model or jsonio.string(self.document, "model"), self.client)
        self.known_as = self.model  # To the rules. Only a deployment has a name of its own.
        self._fit = fit_for(self.upstream.translated, self.model)
        self.protocol = protocol_for(self.client, self.upstream.protocols, self._fit)
        if self.protocol == self.client:
            self._fit = {}  # Should a rule have it translated, the client has still chosen its settings for this model.

    @property
    def asks_for_an_estimate(self) -> bool:
        return self._endpoint.action in _ESTIMATED and self.protocol != self.client

    def over(self, protocol: str) -> "RoutedRequest":
        """The same request, for another protocol of its upstream."""
        routed = copy(self)
        routed.protocol = protocol
        return routed

    def rerouting(self, mender: Mender, body: Json) -> Fitting | None:
        """The entry under `request.settings` that sends it in another protocol, given its `body` in this one."""
        rules = self._rules(mender)
        is_ollama = rules.context is not None and rules.context.get("most") != 0 and self.upstream.url.endswith("/v1")
        if is_ollama and self._endpoint.generates and mender.may_need_context(self.upstream.url, self.model, self.body):
            return _FOR_THE_CONTEXT
        entries = (each for each in rules.settings if each.send_as not in ("", self.protocol))
        protocol = PROTOCOLS[self.protocol]
        return next((each for each in entries if self._endpoint.generates and applies(each, protocol, body)), None)

    def note(self, entry: Fitting, report: Report) -> None:
        report.repaired("send_as", "request", f"sent as {entry.send_as} ({entry.name})", self.protocol, entry.send_as)

    def untranslated(self) -> tuple[str, bytes]:
        """The path under the upstream's URL, and the body."""
        try:
            path, body = self._endpoint.protocol.forwarded(self._endpoint, self.model, self.document, self.body)
        except RecursionError:
            raise Refused(400, "The request is nested too deeply.") from None
        if self._query:
            path += f"?{self._query}"
        return path, body

    def translated(self, mender: Mender, report: Report) -> tuple[str, "Translation"]:
        from toolmend.bridge.translation import Translation  # Most proxies never translate, and start sooner without.

        if not self._endpoint.generates:
            raise Refused(404, f"{self.upstream.provider} speaks {self.protocol}, which has no such endpoint.")
        try:
            translation = Translation(
                self.client,
                self.protocol,
                self.document,
                self.model,
                report,
                target=self._target,
                memory=mender.memory,
                known_errors=mender.book.known_errors,
                host=urlsplit(self.upstream.url).hostname or "",
                held_bytes=self._rules(mender).limits.held_bytes,
                fit=self._fit,
            )
        except Untranslatable as error:
            raise Refused(400, str(error)) from None
        return PROTOCOLS[self.protocol].generate_path(self.model, streams=translation.streams), translation

    def _rules(self, mender: Mender) -> Rules:
        return mender.book.provider(mender.forced or self.upstream.provider).rules(self.known_as)


class GatewayExchange:
    """`request` goes to `url`. With `observing`, it is routed and translated, and its repairs are only reported.

    `sent_as` is the upstream's protocol, if that is settled, as it is for a saved request.
    """

    def __init__(self, mender: Mender, routed: RoutedRequest, *, observing: bool = False, sent_as: str = "") -> None:
        self.upstream: Upstream = routed.upstream
        self.client = routed.client
        self._observing = observing
        self._known_errors = mender.book.known_errors
        self.report = Report()
        self._translation: Translation | None
        self._reply: TranslatedReply | None = None
        if self.upstream.provider not in mender.book.providers:
            raise Refused(404, f"The rule file of {self.upstream.provider} is gone; put it back or restart toolmend.")
        self._mender = mender
        self._overflowed = False
        self._translate(routed)
        self._reroute(sent_as)
        self.request = self._begin(mender)
        self.learned = self._exchange.learned

    def _translate(self, routed: RoutedRequest) -> None:
        """Write the request in the upstream's protocol. If that is refused, nothing has changed."""
        translation = None
        if routed.protocol == routed.client:
            self._path, self._body = routed.untranslated()
        else:
            self._path, translation = routed.translated(self._mender, self.report)
            self._body = translation.request
        self._routed = routed
        self._translation = translation
        self.protocol = routed.protocol

    def _reroute(self, sent_as: str) -> None:
        """A request that a rule's protocol cannot carry stays as it is, and gets the provider's own answer."""
        routed = self._routed
        entry = routed.rerouting(self._mender, self._translation.body if self._translation else routed.document)
        protocol = sent_as or (entry.send_as if entry else "")
        if protocol not in ("", self.protocol) and not self._observing:
            usual = self.report.copy()
            self.report.go_back_to(Report())
            try:
                self._translate(routed.over(protocol))
            except Refused as refusal:
                if sent_as:
                    raise
                self.report.go_back_to(usual)
                self.report.warn(f"the request was not sent in another protocol: {refusal}", Kind.NOT_TRANSLATED)
        if entry and (self._observing or self.protocol == entry.send_as):
            routed.note(entry, self.report)

    def _begin(self, mender: Mender) -> bytes:
        """Give the body for the upstream."""
        self.url = PROTOCOLS[self.protocol].url(self.upstream.url, self._path)
        exchange = mender.attempts(
            f"//{urlsplit(self.url).netloc}/v1{self._path}",
            self._body,
            provider=self.upstream.provider,
            route=self.upstream.name,
            report=self.report,
        )
        assert exchange
        self._exchange = exchange
        return self._body if self._observing else exchange.request

    @property
    def mends_reply(self) -> bool:
        return bool(self._translation) or self._exchange.mends_reply

    @property
    def reads_reply(self) -> bool:
        return self._exchange.reads_reply

    @property
    def content_type(self) -> str:
        return self._translation.content_type if self._translation else ""

    @property
    def failed_with(self) -> int | None:
        """The status for a whole reply that came with status 200 and turned out to be an error."""
        error = self._reply and self._reply.error
        return error.status if error and self._translation and not self._translation.streams else None

    @property
    def reply_headers(self) -> Mapping[str, str]:
        return {} if self._observing else self._exchange.reply_headers

    @property
    def has_answer(self) -> bool:
        return self._exchange.has_answer

    @property
    def keeps_back(self) -> bool:
        return self._exchange.keeps_back

    @property
    def holds_reply(self) -> bool:
        return self._exchange.holds_reply

    def replied(self, headers: Mapping[str, str], ends: bytes) -> None:
        self._exchange.replied(headers, ends)

    def question(self) -> Question | None:
        return self._exchange.question()

    def answered(self, status: int) -> None:
        self._overflowed = False
        self._exchange.answered(status)

    def reply_within(self, error: bytes) -> tuple[str, bytes] | None:
        return None if self._observing else self._exchange.reply_within(error)

    def next_request(self) -> bytes | None:
        body = self._exchange.next_request()
        if body is None and self._overflowed and self._translation and not self.keeps_back:
            return self._shorter_request()
        return body

    def _shorter_request(self) -> bytes | None:
        """Only a request for a summary is shortened: the client has no other way out of a full context."""
        from toolmend.bridge.responses.compaction import shortened

        allowed = self._mender.second_requests
        refits_left = allowed.refits - sum(each.cause == REFIT for each in self.report.attempts)
        document = shortened(self._routed.document)
        if not document or refits_left < 1 or self._observing:
            return None
        routed = copy(self._routed)
        routed.document = document
        self.report.go_back_to(Report(attempts=self.report.attempts))
        self._translate(routed)
        body = self._begin(self._mender.allowing(replace(allowed, refits=refits_left - 1)))
        self.report.attempts[-1].cause = REFIT
        self.report.repaired(REFIT, "request", "it was too long to summarise, and sent again without its longest texts")
        return body

    def withheld(self) -> bytes:
        rest = self._exchange.withheld()
        return self._reply.feed(rest) + self._reply.end() if self._reply else rest

    def finish(self, *, fell_back: bool) -> None:
        self._exchange.finish(fell_back=fell_back)

    def reply_stream(self, content_type: str = "") -> Stage | None:
        mending = self._exchange.reply_stream(content_type)
        if mending and self._observing:
            mending = Observed(mending)
        if not self._translation:
            return mending
        if not self._reply or not self.keeps_back:
            self._reply = self._translation.reply(content_type)
        translating = _Translating(self._reply, self._exchange)
        return Chain(_Opening(self._reply), mending, translating) if mending else translating

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        # A page becomes a message as plain text does, so it can take a remedy too.
        mended = self._exchange.mend_error(status, {**headers, "content-type": "text/plain"}, body)
        reply = ErrorReply(body) if self._observing else mended
        if not self._translation and _is_error_object(reply.body):
            return reply
        error = for_client(read_error(reply.body), self._known_errors, status)
        self._overflowed = error.overflow
        added = {**reply.headers, "content-type": "application/json"}
        if "retry-after" not in headers and (seconds := retry_after(error)):
            added["retry-after"] = seconds
        return replace(reply, body=jsonio.dumps(PROTOCOLS[self.client].error_body(error)), headers=added)


def route(mender: Mender, target: str, body: bytes, *, sent_to: str = "") -> GatewayExchange:
    """For a request to the gateway's `target`, routed by the rule files alone. Raises Refused.

    `sent_to` is the URL that a saved request went to: signatures hold only for that host.
    """
    routes = Routes(mender.book, any_provider=bool(sent_to and mender.forced))
    routed = RoutedRequest(routes, target, body)
    if sent_to:
        address = urlsplit(routed.upstream.url)._replace(netloc=urlsplit(sent_to).netloc)
        routed.upstream = replace(routed.upstream, url=address.geturl())
    protocol = protocols.protocol_for(urlsplit(sent_to).path)
    return GatewayExchange(mender, routed, sent_as=protocol.name if protocol else "")


class _Opening(Stage):
    """Shows the translation the upstream's first event, which the repairs may hold for a long time."""

    def __init__(self, reply: "TranslatedReply") -> None:
        self._reply = reply

    def feed(self, chunk: bytes) -> bytes:
        self._reply.peek(chunk)
        return chunk

    def end(self, how: End, cause: str) -> bytes:
        return b""


class _Translating(Stage):
    """One attempt's share of the translation, which stays open for what is kept back."""

    def __init__(self, reply: "TranslatedReply", attempts: Attempting) -> None:
        self._attempts = attempts
        self._reply = reply

    @property
    def given_up(self) -> bool:
        return bool(self._reply.error)

    def keep_alive(self) -> bytes:
        return self._reply.keep_alive()

    def feed(self, chunk: bytes) -> bytes:
        return self._reply.feed(chunk)

    def end(self, how: End, cause: str) -> bytes:
        if self._attempts.keeps_back:
            return b""
        return self._reply.end(cause if how.is_failure else "")


def _document(body: bytes) -> Json:
    try:
        document = jsonio.loads(body)
    except ValueError as error:
        raise Refused(400, f"The request's body is not JSON: {error}") from None
    if not isinstance(document, dict):
        raise Refused(400, "The request's body is not a JSON object.")
    return document


def _is_error_object(body: bytes) -> bool:
    said = jsonio.parsed(body)
    return isinstance(said, dict) and bool(jsonio.child(said, "error"))
