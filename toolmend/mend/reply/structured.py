"""Repair a call that the provider sent as a structured call. One that is right comes back as the same object."""

import re
from contextlib import suppress
from dataclasses import replace
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, LimitExceeded, Tool
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.lifting import read_attempt
from toolmend.mend.reply.resolving import resolve_call
from toolmend.mend.reply.swallowed import swallowed_parameters
from toolmend.report import Kind, clipped, tool_name
from toolmend.scan.config import NotLifted
from toolmend.scan.cursor import CUT_OFF, Unreadable
from toolmend.scan.strings import with_windows_paths
from toolmend.scan.values import read_arguments, read_values
from toolmend.schema.walk import deeper_than
from toolmend.wire.editor import CallFormat, WireCall

RULE = "mend_calls"

_MARKUP = r"(?:\s*+(?:<[^<>{}]{1,40}>|\[/?[A-Z_]{1,30}\]|```(?:json)?))"
_INSIDE_MARKUP = re.compile(rf"{_MARKUP}*+\s*+(\{{.*\}}){_MARKUP}*+\s*", re.DOTALL)


class Copies:
    """Equal calls with ids of their own, or with none, may all be meant. Only a repeated id marks a copy."""

    def __init__(self) -> None:
        self._latest: dict[str, WireCall] = {}  # By id. Arguments are read only once an id is repeated.
        self._seen = set[bytes]()

    def see(self, call: WireCall) -> bool:
        """Returns whether it is a copy of an earlier call."""
        if not (call.id and isinstance(call.id, str)):
            return False
        earlier = self._latest.get(call.id)
        self._latest[call.id] = call
        if not earlier:
            return False
        self._seen.add(_fingerprint(earlier))
        return _fingerprint(call) in self._seen


class CallMender:
    """For one call. With `frozen`, it has gone out already, and is only checked. `made` is what the client gets."""

    def __init__(
        self, plan: Plan, call: WireCall, call_format: CallFormat, place: str, *, cut: bool, frozen: bool
    ) -> None:
        self._plan = plan
        self.call = call
        self.format = call_format
        self._place = place
        self._cut = cut
        self.frozen = frozen
        self._name = call.name if isinstance(call.name, str) else ""
        self._full_name = f"{call.namespace}.{self._name}" if call.namespace else self._name
        if call.namespace == self._name and not plan.names.resolve(self._full_name):
            self._full_name = self._name  # OpenAI gives a tool with no namespace its own name as one.
        shown = plan.names.resolve(self._full_name)
        self.tool = shown and plan.own(shown)
        self._changes: list[str] = []  # To the arguments.
        self.made: list[Call] = []
        self.valid = 0  # How many of those name a declared tool and fit its schema.
        self.unreadable = ""  # Why its arguments cannot be read, if so.
        self._cut_call: WireCall | None = None

    @property
    def is_sound(self) -> bool:
        return bool(self.made) and self.valid == len(self.made)

    def is_cut_in(self, sent: list[WireCall] | str) -> bool:
        """Whether the client gets this call with its arguments cut off, and no other in its place."""
        return sent == [self._cut_call]

    def drop(self, cause: str) -> list[WireCall]:
        self._plan.report.repaired(RULE, self._place, f"a call was removed, as {cause}", _shown(self.call), [])
        return []

    def warn_of_extra_call(self) -> None:
        self._plan.report.warn("a call was left out, as the request allows only one", Kind.NOT_LIFTED, self._place)

    def carrying(self, other: Call) -> WireCall:
        """Another call in this one's place."""
        return WireCall(self.call.id, other.tool.name, self._arguments_of(other), other.tool.namespace)

    def _arguments_of(self, made: Call) -> str | Json:
        return jsonio.text(made.arguments) if self.format.as_text else dict(made.arguments)

    def mend(self) -> list[WireCall] | str:
        call = self.call
        report = self._plan.report
        if not self._name:
            report.error("the call has no name", Kind.UNKNOWN_TOOL, self._place)
            self.unreadable = "it has no name"
            return [call]
        if call.toolset:
            arguments = jsonio.parsed(_written(call))
            self.made = [Call(Tool(self._name), arguments if isinstance(arguments, dict) else {})]
            self.valid = 1
            return [call]
        is_rewritten = bool(self.tool and self._plan.rewrites.covers(self.tool))
        if self.frozen and self.tool and is_rewritten:
            raise LimitExceeded(f"a call to {self.tool.name} came in a form that cannot be changed back")
        try:
            self.made = self._unpacked() or [self._typed(each) for each in self._read()]
        except LimitExceeded as limit:
            if is_rewritten:
                raise
            report.error(str(limit), Kind.LIMIT, self._place)
            return [call]
        except Unreadable as error:
            self.unreadable = error.reason
            left = self._beyond_repair(error.reason)
            if error.reason == CUT_OFF and isinstance(left, list):
                (self._cut_call,) = left
            return left
        if self.made[1:] and not (self.frozen or self._plan.tool_config.parallel):
            self.warn_of_extra_call()
            del self.made[1:]
        self._note_faults()
        if self.frozen:
            return [call]
        return self._reported([self._wire_call(each) for each in self.made])

    def _note_faults(self) -> None:
        report = self._plan.report
        for each in self.made:
            self._plan.note(each, self._place)
        declared = [each for each in self.made if self._is_declared(each.tool)]
        for each in declared:
            parameters, _ = self._plan.checker(each.tool).keys
            for key, absent in swallowed_parameters(each.arguments, parameters):
                message = (
                    f"{each.tool.name}: the value of {key[:64]!r} seems to have swallowed the parameter {absent!r}"
                )
                report.warn(message, Kind.UNREADABLE_ARGUMENTS, self._place)
        if len(declared) < len(self.made) and self._name not in self._plan.hosted_names:
            report.error(
                f"the request declares no tool named {tool_name(self._name)!r}", Kind.UNKNOWN_TOOL, self._place
            )
        if self.frozen and self._changes:
            report.error(f"a call went out unrepaired: {'; '.join(self._changes)}", place=self._place)
        else:
            self.valid = sum(not each.faults for each in declared)

    def _is_declared(self, tool: Tool) -> bool:
        return any(tool is each for each in self._plan.tool_config.tools)

    def _wire_call(self, made: Call) -> WireCall:
        call = self._named(self.call, made.tool) if self._is_declared(made.tool) else self.call
        if not self._changes:
            return call
        return replace(call, arguments=self._arguments_of(made))

    def _named(self, call: WireCall, tool: Tool | None) -> WireCall:
        if self.frozen or not tool:
            return call
        if call.namespace == call.name and not tool.namespace:
            return replace(call, name=tool.name)
        return replace(call, name=tool.name, namespace=tool.namespace)

    def _reported(self, calls: list[WireCall]) -> list[WireCall]:
        if calls != [self.call]:
            renamed = [f"name changed to {calls[0].name}"] if calls[0].name != self.call.name else []
            summary = "; ".join([*renamed, *self._changes]) or "namespace added"
            self._plan.report.repaired(RULE, self._place, summary, _shown(self.call), [_shown(each) for each in calls])
        return calls

    def _unpacked(self) -> list[Call]:
        """A server's parser may leave a call's whole markup in its name, and a model may put calls in an envelope."""
        if self.tool or self.frozen:
            return []
        if self.call.arguments in (None, "", "{}", {}):
            attempt = self._name
            change = "arguments taken out of the name"
        elif self._full_name in self._plan.markers.envelope_names:
            attempt = _written(self.call)
            change = "calls taken out of their envelope"
        else:
            return []
        try:
            _, calls = read_attempt(self._plan, attempt)
        except NotLifted:
            return []
        self._changes.append(change)
        return calls

    def _read(self) -> list[Json]:
        written = self.call.arguments
        as_text = self.format.as_text
        depth = self._plan.rules.limits.depth
        if isinstance(written, dict):
            if as_text:
                self._changes.append("arguments encoded as JSON text")
            return [written]
        if written is None and not as_text:
            return [{}]
        if not isinstance(written, str):
            self._changes.append("arguments made an object")
            return [read_arguments(written, depth)]
        value = jsonio.parsed(written)
        if isinstance(value, dict):
            if not as_text:
                self._changes.append("arguments decoded from a string")
            return [value]
        if not written.strip():
            if self._cut:
                raise Unreadable(0, CUT_OFF)
            self._changes.append("empty arguments made an object")
            return [{}]
        objects = [read_arguments(each, depth) for each in self._values(written, depth)]
        # A server may send {} before the real arguments, or send them twice.
        objects = [each for at, each in enumerate(objects) if each and each not in objects[:at][-1:]] or [{}]
        self._changes.append(
            f"arguments split into {len(objects)} calls" if objects[1:] else "arguments rewritten as JSON"
        )
        return objects

    def _values(self, written: str, depth: int) -> list[Any]:
        *earlier, last = self.call.fragments or [""]
        resent = earlier and (last.startswith("".join(earlier)) or all(map(last.startswith, earlier)))
        if resent:
            with suppress(Unreadable):
                return read_values(last, depth)
        inside = _INSIDE_MARKUP.fullmatch(written)
        return read_values(inside[1] if inside else written, depth)

    def _typed(self, arguments: Json) -> Call:
        tool = self.tool
        depth = self._plan.rules.limits.depth
        if deeper_than(arguments, depth):
            raise LimitExceeded(f"limits.depth: the arguments are nested more than {depth} deep")
        if tool and tool.freeform:
            return Call(tool, arguments)
        if tool and self.frozen:
            return Call(tool, arguments, faults=tuple(self._plan.checker(tool).faults(arguments)))
        may_hold_path = tool and self._plan.rules.windows_paths and b"\\" in jsonio.dumps(arguments)
        if may_hold_path and (restored := with_windows_paths(arguments)) != arguments:
            self._changes.append("the backslashes of a Windows path escaped")
            arguments = restored
        if tool and not self._plan.rewrites.covers(tool) and self._plan.checker(tool).accepts(arguments):
            return Call(tool, arguments)
        is_hosted = not tool and self._name in self._plan.hosted_names
        call = None if self.frozen or is_hosted else resolve_call(self._plan, self._full_name, arguments)
        if not call or call.tool.freeform:
            return Call(Tool(self._name), arguments)
        self._changes += [f"{each.path} converted from {each.before} to {each.after}" for each in call.conversions[:10]]
        if call.arguments != arguments:
            self._changes += call.argument_fixes[:10]
        if call.arguments != arguments and not self._changes:
            self._changes.append(
                "arguments changed back" if self._plan.rewrites.covers(call.tool) else "keys unescaped"
            )
        return call

    def _beyond_repair(self, cause: str) -> list[WireCall] | str:
        call = self.call
        tool = self.tool
        report = self._plan.report
        written = _written(call)
        report.unparsed(self._place, tool.name if tool else self._name[:64], written, cause)
        self._changes.clear()
        if self.frozen or not self.format.needs_object:
            as_sent = replace(call, arguments=written) if self.format.as_text else call
            return self._reported([self._named(as_sent, tool)])
        if tool and not self._plan.checker(tool).accepts({}):
            self._changes.append("unreadable arguments emptied, so that the client asks again")
            no_arguments: str | Json = "{}" if self.format.as_text else {}
            return self._reported([replace(self._named(call, tool), arguments=no_arguments)])
        text = f"[Unreadable call to {self._name}: {written}]"
        report.repaired(RULE, self._place, "an unreadable call became text", _shown(call), clipped(text))
        return text


def _written(call: WireCall) -> str:
    return call.arguments if isinstance(call.arguments, str) else jsonio.text(call.arguments)


def _fingerprint(call: WireCall) -> bytes:
    written = _written(call)
    arguments = jsonio.parsed(written)
    fields = [call.id, call.toolset, call.namespace, call.name, written if arguments is None else arguments]
    return jsonio.dumps(fields, sort_keys=True)


def _shown(call: WireCall) -> Json:
    return {"name": clipped(str(call.name)), "arguments": clipped(_written(call))}
