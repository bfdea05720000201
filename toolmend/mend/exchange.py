"""One request and its reply."""

from collections.abc import Mapping
from dataclasses import replace
from typing import overload

from toolmend import jsonio
from toolmend.calls import LimitExceeded
from toolmend.jsonio import Json
from toolmend.mend.memory import Memory
from toolmend.mend.plan import Output, Plan
from toolmend.mend.refusals import ErrorReply, explained
from toolmend.mend.reply.stream import ReplyStream
from toolmend.mend.request.content import mend_content
from toolmend.mend.request.history import mend_history
from toolmend.mend.request.media import drop_media, label_media, move_result_media
from toolmend.mend.request.output import mend_output_format
from toolmend.mend.request.renames import ToolRewrites
from toolmend.mend.request.settings import RELAXED_CHOICE, fit_settings
from toolmend.mend.request.tool_list import custom_as_functions, drop_duplicates, has_duplicates
from toolmend.mend.request.tools import mend_tools
from toolmend.mend.request.turns import mend_turns
from toolmend.mend.retry.remedies import Refusal
from toolmend.oauth.remedy import SCOPE_STATUSES, with_remedy
from toolmend.prompt import put_tools_in_prompt
from toolmend.report import LONGEST_MODEL, Kind, Report
from toolmend.rules.provider import Provider
from toolmend.wire.protocol import WireProtocol


class Exchange:
    """Making one mends the request, and never raises. `request` is the body to send: the same bytes if all is well.

    With `frozen`, as for a signed request, the body is read but never changed. The repairs go into `report`, if
    one is given, after what it already holds.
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
        report: Report | None = None,
    ) -> None:
        self.request = body
        self.report = report or Report()
        self.report.provider = provider.name
        self.report.protocol = protocol.name
        self._provider = provider
        self._protocol = protocol
        self._path = path
        self._host = host
        self._memory = memory or Memory()
        self._plan: Plan | None = None
        self._refusal: Refusal | None = None
        self.lines = False
        self._earlier_repairs = len(self.report.repairs)
        try:
            self._mend_request(frozen)
        except RecursionError:
            self._withdraw()
            self.report.error("the request passed unrepaired: limits.depth: it is nested too deeply", Kind.LIMIT)
        except Exception as error:
            self._withdraw()
            self.report.failed("the request passed unrepaired", error)

    @property
    def plan(self) -> Plan | None:
        """None if the request could not be read, or no rule applies to it."""
        return self._plan

    @property
    def mends_reply(self) -> bool:
        plan = self._plan
        if not plan:
            return False
        mends_calls = plan.tool_config.tools and (
            plan.rules.mends_replies or plan.rewrites.originals or plan.rewrites.custom
        )
        return bool(mends_calls or plan.output) or plan.rules.reasoning_field

    def reply_stream(self, content_type: str = "") -> ReplyStream | None:
        """What mends a successful reply, or None if there is nothing to look for in it."""
        if not self._plan or not self.mends_reply:
            return None
        return ReplyStream(self._plan, self._protocol, content_type, lines=self.lines)

    @overload
    def mend_reply(self, body: bytes, content_type: str = "") -> bytes: ...

    @overload
    def mend_reply(self, body: str, content_type: str = "") -> str: ...

    def mend_reply(self, body: bytes | str, content_type: str = "") -> bytes | str:
        """The reply for the client, given all of the provider's, streamed or not. Text comes back as text."""
        if isinstance(body, str):
            return self.mend_reply(body.encode(errors="surrogatepass"), content_type).decode(errors="surrogatepass")
        stream = self.reply_stream(content_type)
        if not stream:
            return body
        return stream.feed(body) + stream.close()

    def mend_error(self, status: int, headers: Mapping[str, str], body: bytes) -> ErrorReply:
        """What the client gets for a reply with an error status. Header names are in lower case. Never raises."""
        try:
            if status in SCOPE_STATUSES:
                return ErrorReply(with_remedy(self._provider, headers, body, self.report))
            return explained(self.refusal(status, body)) if self._plan else ErrorReply(body)
        except Exception as error:
            self.report.failed("the error reply passed as it came", error)
            return ErrorReply(body)

    def refusal(self, status: int, body: bytes) -> Refusal:
        """The hint and the refit share one reading of an error."""
        assert self._plan
        if not self._refusal or (self._refusal.status, self._refusal.body) != (status, body):
            self._refusal = Refusal(self._plan, status, body)
        return self._refusal

    def _mend_request(self, frozen: bool) -> None:
        document = self._parse()
        if document is None:
            return
        self._mend(document)
        repairs = len(self.report.repairs) - self._earlier_repairs
        if repairs and frozen:
            self.report.warn(f"the request is signed, so {repairs} repairs of it were not made")
            self._withdraw()
        elif repairs and self._plan:
            self.request = self._plan.sent = jsonio.dumps(document)

    def _parse(self) -> Json | None:
        _check_size(self.request, self._provider.largest_request)
        try:
            document = jsonio.loads(self.request)
            if isinstance(document, dict):
                return document
            cause = "not a JSON object"
        except ValueError as error:
            cause = f"not JSON: {error}"
        self.report.error(f"the request passed unrepaired: its body is {cause}", Kind.UNREADABLE_BODY)
        self.report.not_json("request", self.request, cause)
        return None

    def _mend(self, document: Json) -> None:
        protocol = self._protocol = self._protocol.variant(document)
        model = protocol.model(document, self._path)
        self.report.model = model[:LONGEST_MODEL]
        rules = self._provider.rules(model)
        body = protocol.body(document)
        if rules.idle or not protocol.recognises(body):
            return
        _check_size(self.request, rules.limits.request_bytes)
        tool_config = protocol.tool_config(body)
        if rules.unique_tools and has_duplicates(tool_config):
            drop_duplicates(protocol, body, self.report)
            tool_config = protocol.tool_config(body)
        plan = self._plan = Plan(
            rules,
            tool_config,
            self.report,
            self._memory,
            self._host,
            self.request,
            stored_upstream=protocol.stores_replies(body),
            rewrites=ToolRewrites(protocol),
            protocol=protocol,
        )
        self.lines = protocol.lines(body)
        if rules.custom_as_functions and not rules.tools_by_prompt:
            custom_as_functions(protocol, body, plan)
        drop_media(protocol, body, plan)
        history = protocol.history_in(body)
        if rules.mends_tools and not rules.tools_by_prompt:
            mend_tools(protocol, body, history, plan)
        if history:
            mend_history(history, plan)
        if history and plan.rewrites:
            plan.rewrites.apply_to_history(protocol.history(body), self.report)  # Read anew, for the items added.
        if tool_config.json_output and rules.mend_output and not (history and history.ends_in_prefill):
            mend_output_format(protocol, body, plan)
        if rules.tools_by_prompt:
            plan.prompt_info = put_tools_in_prompt(protocol, body, plan.tool_config, rules, self.report)
        if history:
            label_media(protocol, body, plan)
            move_result_media(protocol, body, plan)
            mend_content(history, protocol.layout(body), plan)
        fit_settings(protocol, body, rules.settings, self.report)
        if tool_config.required:
            plan.enforces_choice = any(each.rule == RELAXED_CHOICE for each in self.report.repairs)
        if history:
            mend_turns(history, plan)

    def _withdraw(self) -> None:
        """The request goes out as it came, so there is nothing to report of it, or to undo."""
        del self.report.repairs[self._earlier_repairs :]
        if self._plan:
            output = self._plan.output and Output(self._plan.output.tool)
            self._plan = replace(self._plan, rewrites=ToolRewrites(), output=output, enforces_choice=False)


def _check_size(body: bytes, limit: int) -> None:
    if len(body) > limit:
        raise LimitExceeded(f"limits.request_bytes: it is larger than {limit} bytes")
