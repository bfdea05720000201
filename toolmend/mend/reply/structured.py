"""Repair a call that the provider sent as a structured call. One that is right comes back as the same object."""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from toolmend import jsonio
from toolmend.calls import Call, LimitExceeded, Tool
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.mend.reply.lifting import read_attempt
from toolmend.report import Kind, clipped, tool_name
from toolmend.scan.cursor import CUT_OFF, Unreadable
from toolmend.scan.escapes import may_be_unescaped
from toolmend.scan.scanner import Refusal
from toolmend.scan.values import read_arguments, read_values
from toolmend.schema.walk import deeper_than
from toolmend.wire.editor import CallFormat, WireCall

RULE = "mend_calls"


class CallMender:
    """For one call. With `frozen`, it has gone out already, and is only checked. `made` is what the client gets."""

    def __init__(
        self, plan: Plan, call: WireCall, call_format: CallFormat, place: str, *, cut: bool, frozen: bool
    ) -> None:
        self._plan = plan
        self._call = call
        self._call_format = call_format
        self._place = place
        self._cut = cut
        self._frozen = frozen
        self._name = call.name if isinstance(call.name, str) else ""
        self._shown = plan.names.resolve(f"{call.namespace}.{self._name}" if call.namespace else self._name)
        self._tool = self._shown and plan.own(self._shown)
        self._changes: list[str] = []
        self.made: list[tuple[str, Json]] = []
        self.valid = 0  # How many of those name a declared tool and fit its schema.

    def mend(self) -> list[WireCall] | str:
        call = self._call
        report = self._plan.report
        if not self._name:
            report.error("the call has no name", Kind.UNKNOWN_TOOL, self._place)
            return [call]
        if self._frozen and self._tool and self._plan.rewrites.covers(self._tool):
            raise LimitExceeded(f"a call to {self._tool.name} came in a form that cannot be changed back")
        try:
            typed = [self._typed(each) for each in self._from_name() or self._read()]
        except LimitExceeded as limit:
            if self._tool and self._plan.rewrites.covers(self._tool):
                raise
            report.error(str(limit), Kind.LIMIT, self._place)
            return [call]
        except Unreadable as error:
            return self._beyond_repair(error.reason)
        for each in typed:
            self.made.append((each.tool.name, each.arguments))
            self._plan.note(each, self._place, "error")
        if not self._tool:
            report.warn(f"the request declares no tool named {tool_name(self._name)!r}", Kind.UNKNOWN_TOOL, self._place)
        if self._frozen and self._changes:
            report.error(f"a call went out unrepaired: {'; '.join(self._changes)}", place=self._place)
        elif self._tool:
            self.valid = sum(not each.faults for each in typed)
        if self._frozen or not self._changes:
            return self._reported([self._renamed(call)])
        encode = jsonio.text if self._call_format.as_text else dict
        return self._reported([replace(self._renamed(call), arguments=encode(each.arguments)) for each in typed])

    def _renamed(self, call: WireCall) -> WireCall:
        tool = self._tool
        if self._frozen or not tool or (tool.name, tool.namespace) == (call.name, call.namespace):
            return call
        return replace(call, name=tool.name, namespace=tool.namespace)

    def _reported(self, calls: list[WireCall]) -> list[WireCall]:
        if calls != [self._call]:
            renamed = [f"name changed to {calls[0].name}"] if calls[0].name != self._call.name else []
            summary = "; ".join([*renamed, *self._changes]) or "namespace added"
            self._plan.report.repaired(RULE, self._place, summary, _shown(self._call), [_shown(each) for each in calls])
        return calls

    def _from_name(self) -> list[Json]:
        """A server's parser may leave a call's whole markup in its name."""
        if self._tool or self._frozen or self._call.arguments not in (None, "", "{}", {}):
            return []
        with suppress(Refusal):
            _, calls = read_attempt(self._plan, self._name)
            if len(calls) == 1:
                self._tool = self._shown = calls[0].tool
                self._changes.append("arguments taken out of the name")
                return [calls[0].arguments]
        return []

    def _read(self) -> list[Json]:
        written = self._call.arguments
        as_text = self._call_format.as_text
        depth = self._plan.rules.limits.depth
        if isinstance(written, dict):
            self._changes += ["arguments encoded as JSON text"] if as_text else []
            return [written]
        if written is None and not as_text:
            return [{}]
        if not isinstance(written, str):
            self._changes.append("arguments made an object")
            return [read_arguments(written, depth)]
        with suppress(ValueError):
            value = jsonio.loads(written)
            if isinstance(value, dict) and not (may_be_unescaped(written) and self._reads_otherwise(written, value)):
                self._changes += [] if as_text else ["arguments decoded from a string"]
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

    def _reads_otherwise(self, written: str, strict: Json) -> bool:
        """Valid JSON can still be unescaped, as in "C:\\temp". In doubt it is left as the provider sent it."""
        try:
            return bool(read_arguments(written, self._plan.rules.limits.depth) != strict)
        except Unreadable:
            return False

    def _values(self, written: str, depth: int) -> list[Any]:
        *earlier, last = self._call.fragments or [""]
        resent = earlier and (last.startswith("".join(earlier)) or all(map(last.startswith, earlier)))
        if resent:
            with suppress(Unreadable):
                return read_values(last, depth)
        return read_values(written, depth)

    def _typed(self, arguments: Json) -> Call:
        tool = self._tool
        depth = self._plan.rules.limits.depth
        if deeper_than(arguments, depth):
            raise LimitExceeded(f"limits.depth: the arguments are nested more than {depth} deep")
        if not tool or tool.freeform:
            return Call(tool or Tool(self._name), arguments)
        if self._frozen:
            return Call(tool, arguments, faults=tuple(self._plan.checker(tool).faults(arguments)))
        shown = self._shown or tool
        call = self._plan.call(shown, self._unwrapped(shown, arguments))
        self._changes += [f"{each.path} converted from {each.before} to {each.after}" for each in call.conversions[:10]]
        if not self._changes and call.arguments != arguments:
            self._changes.append("keys unescaped" if shown.schema is tool.schema else "arguments changed back")
        return call

    def _unwrapped(self, tool: Tool, arguments: Json) -> Json:
        """A parser may leave the arguments inside a key such as `arguments`, which the tool does not have."""
        checker = self._plan.checker(tool)
        key = next(iter(arguments), "")
        if len(arguments) != 1 or key not in self._plan.markers.argument_keys or not checker.undeclared(arguments):
            return arguments
        with suppress(Unreadable):
            inner = read_arguments(arguments[key], self._plan.rules.limits.depth)
            if inner and not checker.undeclared(inner) and checker.accepts(inner):
                self._changes.append(f"arguments taken out of the key '{key}'")
                return inner
        return arguments

    def _beyond_repair(self, cause: str) -> list[WireCall] | str:
        call = self._call
        tool = self._tool
        report = self._plan.report
        written = _written(call)
        report.unparsed(self._place, tool.name if tool else self._name[:64], written, cause)
        self._changes.clear()
        if self._frozen or not self._call_format.needs_object:
            return self._reported(
                [self._renamed(replace(call, arguments=written) if self._call_format.as_text else call)]
            )
        if tool and not self._plan.checker(tool).accepts({}):
            self._changes.append("unreadable arguments emptied, so that the client asks again")
            return self._reported([replace(self._renamed(call), arguments="{}" if self._call_format.as_text else {})])
        text = f"[Unreadable call to {self._name}: {written}]"
        report.repaired(RULE, self._place, "an unreadable call became text", _shown(call), clipped(text))
        return text


def _written(call: WireCall) -> str:
    return call.arguments if isinstance(call.arguments, str) else jsonio.text(call.arguments)


def _shown(call: WireCall) -> Json:
    return {"name": clipped(str(call.name)), "arguments": clipped(_written(call))}
