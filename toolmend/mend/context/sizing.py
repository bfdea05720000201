"""The context that one request to Ollama asks for.

Only `/api/chat` lets a request choose: `truncate: false` makes Ollama refuse a prompt that it would cut, before it
evaluates any of it, and `options.num_ctx` reloads the model with more room. Asking `/api/ps` beforehand would mislead,
since a request that names no context reloads the model with the server's own.
"""

from dataclasses import dataclass, replace

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.context.prompt_size import DEFAULT_CONTEXT, PromptSize
from toolmend.report import Kind, Report

RULE = "context"

_ROOM = 2048  # For the reply. When a context fills up, Ollama goes on without half of the prompt.
_LARGEST = 1 << 20  # For a model that names no maximum.


@dataclass(frozen=True)
class Seen:
    """What is remembered of a model at a server, once one of its prompts has been in doubt.

    `own` is the server's own context as far as replies show it, `raised` our last `num_ctx` unless it failed, and
    `maximum` the model's.
    """

    own: int = DEFAULT_CONTEXT
    raised: int = 0
    maximum: int = 0


class Sizing:
    """`cap` is the rules' limit on `num_ctx`. The request is `strict` while Ollama is to refuse it rather than cut."""

    def __init__(self, size: PromptSize, body: Json, seen: Seen | None, cap: int | None) -> None:
        chosen = jsonio.child(body, "options").get("num_ctx")
        self._size = size
        self._clients = chosen if type(chosen) is int else 0
        self._cap = _LARGEST if cap is None else cap
        self.seen = seen or Seen()
        self.strict = False
        self.num_ctx = 0
        self._was_refused = False
        self._did_not_load = 0
        self._cut_to = 0
        self._is_in_doubt = False
        self._overflows = False

    @property
    def was_cut(self) -> bool:
        return self._cut_to > 0

    def be_strict(self) -> None:
        self.strict = True
        if self.seen.raised and self.seen.maximum:
            self.num_ctx = self._enough(self.seen.raised)
        else:
            self.num_ctx = min(self.seen.raised, self._cap)
        self.seen = replace(self.seen, raised=self.num_ctx)

    def applied_to(self, request: bytes) -> bytes:
        if not self.strict:
            return request
        body = jsonio.loads(request) | {"truncate": False}
        if self.num_ctx:
            body["options"] = jsonio.child(body, "options") | {"num_ctx": self.num_ctx}
        return jsonio.dumps(body)

    def shown(self, reply: bytes) -> None:
        """Take the model's maximum from what `/api/show` answered."""
        document = jsonio.parsed(reply)
        facts = jsonio.child(document, "model_info") if isinstance(document, dict) else {}
        maximum = facts.get(f"{facts.get('general.architecture')}.context_length")
        if type(maximum) is int and maximum > 0:
            self.seen = replace(self.seen, maximum=maximum)

    def refused(self) -> None:
        """The prompt does not fit the context that it was sent with."""
        self._was_refused = self._overflows = True

    def grow(self) -> bool:
        """Whether a larger context is worth a try. Each one reloads the model, so the steps are powers of two."""
        too_small = self.num_ctx or self.seen.own
        larger = self._enough(too_small + 1)
        is_hopeless = self._size.least > self._limit
        if not self.seen.maximum:  # Ollama takes a context beyond the model's maximum for that maximum.
            is_hopeless |= too_small > 2 * self._size.likely
        if larger <= too_small or is_hopeless or self._did_not_load:
            return False
        self.strict = True
        self.num_ctx = larger
        self.seen = replace(self.seen, raised=larger)
        self._overflows = False
        return True

    def fall_back(self) -> None:
        """The larger context did not load, so the request goes as the client sent it."""
        self._did_not_load = self.num_ctx
        self.strict = False
        self.num_ctx = 0
        self.seen = replace(self.seen, raised=0)

    def counted(self, tokens: int | None) -> bool:
        """Take a reply's count of its prompt. Returns whether that may have been cut."""
        context = self._clients or self.seen.own
        tokens = tokens if tokens and self._size.is_counted(tokens) else None
        self._cut_to = 0
        self._is_in_doubt = False
        if self.strict:
            if not self.num_ctx:
                self.seen = replace(self.seen, own=max(context, tokens or 0))
        elif tokens and (self._was_refused or self._size.was_cut_to(tokens, self._clients or DEFAULT_CONTEXT)):
            self._cut_to = tokens
            self.seen = replace(self.seen, own=min(context, tokens))  # The server may have been started anew.
        else:
            self._is_in_doubt = (tokens or 0) < context < self._size.likely
        return bool(tokens and (self._cut_to or self._is_in_doubt))

    def note(self, report: Report) -> None:
        """Once the last reply has come."""
        if self.num_ctx:
            report.repaired(RULE, "options.num_ctx", f"was set to {self.num_ctx}, so that the prompt is not cut")
        elif self.strict:
            report.repaired(RULE, "truncate", "was set to false, so that the prompt is not cut unnoticed")
        about = f"the prompt, of about {self._size.likely} tokens,"
        if self._overflows:
            report.error(f"{about} does not fit {self._bound()}", Kind.REFUSED, "request")
        elif self._cut_to:
            report.error(f"Ollama cut {about} to {self._cut_to}: {self._cure()}", Kind.CUT_PROMPT, "request")
        elif self._is_in_doubt:
            report.warn(f"Ollama may have cut {about} in silence: {self._cure()}", Kind.CUT_PROMPT, "request")

    @property
    def _limit(self) -> int:
        return min(self._cap, self.seen.maximum or _LARGEST)

    def _enough(self, at_least: int) -> int:
        wanted = max(at_least, self._size.likely + _ROOM)
        return min(_power_of_two(wanted), self._limit)

    def _bound(self) -> str:
        if self._did_not_load:
            return f"Ollama's own context, and {self._cure()}"
        if self._cap < (self.seen.maximum or _LARGEST):
            return f"the {self._cap} that the rules allow: raise request.context.most, or shorten the conversation"
        return "the model's largest context: shorten the conversation, or choose another model"

    def _cure(self) -> str:
        size = _power_of_two(max(self._size.likely, self._cut_to) + _ROOM)
        if self._did_not_load:
            return f"num_ctx {self._did_not_load} did not load; free some memory, or choose a smaller model"
        if self._clients:
            return f"raise the client's options.num_ctx from {self._clients} to {size}, or leave it out"
        return (
            f"start Ollama with OLLAMA_CONTEXT_LENGTH={size} or more, or use the route ollama/MODEL of toolmend serve"
        )


def _power_of_two(at_least: int) -> int:
    return 1 << (at_least - 1).bit_length()
