"""What the text so far gives against a later block that is well formed in itself."""

from bisect import bisect_right
from dataclasses import dataclass, field

from toolmend.scan.blocks import Block, Wrapper
from toolmend.scan.cursor import Cursor


@dataclass
class Vetoes:
    """`broken` are the wrappers in which a call broke off. `holes` are positions at which text was lost."""

    broken: tuple[Wrapper, ...] = ()
    holes: list[int] = field(default_factory=list)
    called: bool = False  # The model has made a call, whether or not it was lifted.
    turn_over: bool = False  # The model has gone on to make up a result or a turn.
    maybe_code: bool = False  # A backtick is open, which a reply that is cut off might have closed.

    def forget_calls(self) -> None:
        """All that came so far turned out to be reasoning."""
        self.broken = ()
        self.called = False
        self.turn_over = False

    def pass_closer(self, cursor: Cursor, at: int) -> None:
        """Note if the broken call ends at `at`."""
        if self.broken and any(cursor.match(closer, at) for wrapper in self.broken for closer in wrapper.closers):
            self.broken = ()

    def against(self, block: Block, cursor: Cursor, at: int, *, base: int, sent: int) -> str:
        """Why the block at `at` must stay text, if so. The cursor's text starts at `base`; `sent` has gone out."""
        if self.broken:
            # Up to a broken call's closer, what looks like another call may be part of its arguments.
            if not any(cursor.match(each.open, at) for wrapper in self.broken for each in wrapper.dialects):
                return "it may be part of the broken call before it"
            self.broken = ()
        if block.objection:
            return block.objection
        if base + at < sent:
            return "its start has gone out as text already"
        if self.turn_over:
            return "it follows a result or a turn that the model made up"
        if bisect_right(self.holes, base + at) < bisect_right(self.holes, base + block.end - 1):
            return "an event in the middle of it was unreadable"
        return ""
