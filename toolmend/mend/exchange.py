"""One request and its reply."""

from collections.abc import Callable, Mapping
from typing import Any

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.memory import Memory
from toolmend.mend.plan import Plan
from toolmend.mend.refusals import ErrorReply, mend_error
from toolmend.mend.reply.stream import ReplyStream
from toolmend.mend.request.history import mend_history
from toolmend.mend.request.renames import ToolRewrites
from toolmend.mend.request.tools import mend_tools
from toolmend.prompt import put_tools_in_prompt
from toolmend.report import Report, cause_of
from toolmend.rules.provider import Provider
from toolmend.scan.screen import is_plain
from toolmend.wire.protocol import WireProtocol

_LONGEST_SCREENED = 16 << 10  # In a longer reply, setting up is a small part of the cost.


class Exchange:
    """Making one mends the request, and never raises. `request` is the body to send: the same bytes if all is well.

    With `frozen`, as for a signed request, the body is read but never changed.
    """

    content_type = ""  # A mended reply keeps the upstream's.

    def __init__(
        self,
        provider: Provider,
        protocol: WireProtocol,
        path: str,
        body: bytes,
        *,
        host: str = "",
        memory: Memory | None = None,
        frozen: bool = False,
    ) -> None:
        self.request = body
        self.report = Report(provider.name, protocol.name)
        self._provider, self._protocol = provider, protocol
        self._plan: Plan | None = None
        self._lines = False
        try:
            document = self._mended(jsonio.skim, path, host, memory or Memory())
            if self.report.repairs and frozen:
                self.report.warn(f"the request is signed, so {len(self.report.repairs)} repairs of it were not made")
                self._withdraw()
            elif self.report.repairs and self._plan:
                if jsonio.may_round(body):  # Only a body that is written anew needs every digit.
                    self.report = Report(provider.name, protocol.name)
                    document = self._mended(jsonio.loads, path, host, self._plan.memory)
                self.request = self._plan.sent = jsonio.dumps(document) if self.report.repairs else body
        except Exception as error:
            self._withdraw()
            cause = "limits.depth: it is nested too deeply" if isinstance(error, RecursionError) else cause_of(error)
            self.report.error(f"the request passed unrepaired: {cause}")

    @property
    def mends_reply(self) -> bool:
        return bool(
            self._plan and self._plan.offer.tools and (self._plan.rules.mends_replies or self._plan.rewrites.originals)
        )

    def reply_stream(self, content_type: str = "") -> ReplyStream | None:
        """What mends a successful reply, or None if there is nothing to look for in it."""
        if not self._plan or not self.mends_reply:
            return None
        return ReplyStream(self._plan, self._protocol, content_type, lines=self._lines)

    def mend_reply(self, body: bytes, content_type: str = "") -> bytes:
        """The reply for the client, given all of the provider's, streamed or not."""
        stream = self.reply_stream(content_type)
        return stream.feed(body) + stream.close() if stream else body

    def is_plain(self, reply: bytes) -> bool:
        """A quick test of a whole JSON reply. True only if mending it would change and report nothing."""
        plan = self._plan
        if not plan or plan.told.call_required or len(reply) > min(_LONGEST_SCREENED, plan.rules.limits.held_bytes):
            return False
        try:
            return is_plain(self._protocol.only_text(jsonio.skim(reply)), plan.markers, plan.names)
        except Exception:
            return False  # Mending it reports the cause.
        finally:
            plan.let_go()

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        """What the client gets for a reply with an error status. Header names are in lower case. Never raises."""
        try:
            return mend_error(self._provider, self._plan, self.report, status, headers, body)
        except Exception as error:
            self.report.error(f"the error reply passed as it came: {cause_of(error)}")
            return ErrorReply(body)

    def _mended(self, parse: Callable[[bytes], Any], path: str, host: str, memory: Memory) -> Json | None:
        if (document := self._parse(parse)) is not None:
            self._mend(document, path, host, memory)
        return document

    def _parse(self, parse: Callable[[bytes], Any]) -> Json | None:
        _check_size(self.request, self._provider.largest_request)
        try:
            document = parse(self.request)
            if isinstance(document, dict):
                return document
            cause = "not a JSON object"
        except ValueError as error:
            cause = f"not JSON: {error}"
        self.report.error(f"the request passed unrepaired: its body is {cause}")
        self.report.not_json("request", self.request, cause)
        return None

    def _mend(self, document: Json, path: str, host: str, memory: Memory) -> None:
        protocol, report = self._protocol, self.report
        model = protocol.model(document, path)
        rules, body, report.model = self._provider.rules(model), protocol.body(document), model[:200]
        if rules.idle or not protocol.recognises(body):
            return
        _check_size(self.request, rules.limits.request_bytes)
        history, offer, stored = protocol.history_in(body), protocol.offer(body), protocol.stores_replies(body)
        self._plan = Plan(rules, offer, report, memory, host, self.request, stored_upstream=stored, protocol=protocol)
        self._lines = protocol.lines(body)
        if rules.mends_tools and not rules.tools_by_prompt:
            mend_tools(protocol, body, history, self._plan)
        if history:
            mend_history(history, self._plan)
        if history and self._plan.rewrites:
            self._plan.rewrites.cover_history(protocol.history(body), report)  # Read anew, for the items added.
        if rules.tools_by_prompt:
            self._plan.told = put_tools_in_prompt(protocol, body, self._plan.offer, rules, report)

    def _withdraw(self) -> None:
        """The request goes out as it came, so there is nothing to report of it, or to undo."""
        self.report.repairs.clear()
        if self._plan:
            self._plan.rewrites, self._plan.tools_rewritten = ToolRewrites(), False


def _check_size(body: bytes, limit: int) -> None:
    if len(body) > limit:
        raise LimitExceeded(f"limits.request_bytes: it is larger than {limit} bytes")
