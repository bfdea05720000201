"""The output of `toolmend turns`. All that comes from the traffic is put on one line, with its controls escaped."""

import textwrap
import unicodedata
from collections.abc import Iterator
from pathlib import Path

import click

from toolmend.jsonio import Json
from toolmend.proxy.reporting.conversations import Conversation
from toolmend.proxy.reporting.turn import Turn, TurnCall, one_line
from toolmend.report import Kind
from toolmend.tally import counted

_NARROWEST = 50
_MARGIN = " " * 5
_ENOUGH_OF_A_RESULT = 30
_COLOURS = {"error": "red", "warning": "yellow"}


def table(conversations: list[tuple[Path, Conversation]], width: int) -> Iterator[str]:
    width = max(width, _NARROWEST)
    has_several_files = len({file for file, _ in conversations}) > 1
    for at, (file, conversation) in enumerate(conversations):
        models = ", ".join(dict.fromkeys(turn.model for turn in conversation.turns if turn.model))
        title = counted(len(conversation.turns), "turn")
        if models:
            title += f" with {models}"
        if has_several_files:
            title = f"{file}: {title}"
        if at:
            yield ""
        yield from _Rows(conversation, width).lines(title)


class _Rows:
    """One conversation's lines. Figures stand in columns at the right, and only those that any turn has."""

    def __init__(self, conversation: Conversation, width: int) -> None:
        self._turns = conversation.turns
        self._width = width
        self._room = width - len(_MARGIN)
        self._has_repeats = any(call.repeats for turn in self._turns for call in turn.calls)
        self._told: set[tuple[str, str]] = set()
        self._noted: set[str] = set()
        figures = [_figures(turn) for turn in self._turns]
        self._columns = {
            heading: max(len(heading), *(len(each[heading]) for each in figures))
            for heading in figures[0]
            if any(each[heading] for each in figures)
        }

    def lines(self, title: str) -> Iterator[str]:
        headings = self._aligned({heading: heading for heading in self._columns})
        yield click.style((_padded(title, self._width - len(headings)) + headings).rstrip(), bold=True)
        for turn in self._turns:
            yield from self._turn(turn)

    def _aligned(self, figures: dict[str, str]) -> str:
        return "".join(figures[heading].rjust(width + 2) for heading, width in self._columns.items())

    def _turn(self, turn: Turn) -> Iterator[str]:
        if asked := [each.text for each in turn.prompt.news if each.kind == "user"]:
            yield _MARGIN + click.style(_fitted(f"user: {asked[-1]}", self._room), fg="cyan")
        notes, details = self._notes_on(turn)
        figures = self._aligned(_figures(turn))
        margin = f"{turn.number:>3}  "
        if not turn.calls:
            yield self._row(margin, turn.words, "", notes, figures)
        for call in turn.calls:
            yield from self._call(margin, call, notes, figures)
            margin, notes, figures = _MARGIN, [], ""
        yield from details

    def _notes_on(self, turn: Turn) -> tuple[list[str], list[str]]:
        """Words for the turn's own line, and lines to go below it. A failure is spelled out only the first time."""
        notes = []
        details = [line for remark in turn.remarks for line in self._wrapped(remark, "yellow")]
        for failure in turn.failures:
            kind, message = failure["kind"], failure["message"]
            if kind == Kind.LOOP and self._has_repeats:
                continue  # The marks on the calls say more.
            if (kind, message) in self._told:
                notes.append(f"! {kind}")
            else:
                details += self._wrapped(f"{kind}: {message}", _COLOURS.get(failure.get("severity", ""), "red"))
            self._told.add((kind, message))
        is_repeat = turn.calls and all(call.repeats for call in turn.calls)
        notes += [note for note in turn.notes if not (is_repeat and note in self._noted)]
        self._noted.update(turn.notes)
        return list(dict.fromkeys(notes)), details

    def _call(self, margin: str, call: TurnCall, notes: list[str], figures: str) -> Iterator[str]:
        """A result that has too little room gets a line of its own, unless the call has been shown before."""
        if call.repeats:
            notes = [f"repeat of {call.repeats}", *notes]
        result = "" if call.result is None else f" -> {one_line(call.result) or '(empty)'}"
        needed = _width(one_line(str(call))) + min(_width(result), _ENOUGH_OF_A_RESULT)
        if not result or call.repeats or needed <= self._room - len(figures) - len(", ".join(notes)) - 2:
            yield self._row(margin, str(call), result, notes, figures)
        else:
            yield self._row(margin, str(call), "", notes, figures)
            yield f"{_MARGIN}  {_fitted(result, self._room - 2)}"

    def _row(self, margin: str, text: str, result: str, notes: list[str], figures: str) -> str:
        room = self._width - len(margin) - len(figures)
        noted = f"  {_fitted(', '.join(notes), room // 2)}" if notes else ""
        room -= _width(noted)
        text = _fitted(text, max(room // 2, room - _width(result))) + result
        if not noted and not figures.strip():
            return margin + _fitted(text, room)
        return margin + _padded(text, room) + click.style(noted, fg="yellow") + click.style(figures, dim=True)

    def _wrapped(self, text: str, colour: str) -> list[str]:
        first, *others = textwrap.wrap(one_line(text), self._room - 2, max_lines=3, placeholder="...")
        lines = [("! ", first), *(("  ", line) for line in others)]
        return [_MARGIN + click.style(lead + _fitted(line, self._room - 2), fg=colour) for lead, line in lines]


def _figures(turn: Turn) -> dict[str, str]:
    return {
        "IN": f"{turn.input_tokens:,}" if turn.input_tokens else "",
        "OUT": f"{turn.output_tokens:,}" if turn.output_tokens else "",
        "TIME": "" if turn.seconds is None else f"{turn.seconds:.1f}s",
    }


def _width(text: str) -> int:
    """In a terminal's cells."""
    if text.isascii():
        return len(text)
    return sum(2 if unicodedata.east_asian_width(char) in "WF" else 1 for char in text)


def _fitted(text: str, width: int) -> str:
    text = one_line(text)
    if _width(text) <= width:
        return text
    text = text[: max(width - 3, 0)]
    while text and _width(text) > width - 3:
        text = text[:-1]
    return f"{text}..."


def _padded(text: str, width: int) -> str:
    text = _fitted(text, width)
    return text + " " * (width - _width(text))


def as_documents(conversations: list[tuple[Path, Conversation]]) -> list[Json]:
    return [{"file": str(file), "turns": [*map(_as_document, each.turns)]} for file, each in conversations]


def _as_document(turn: Turn) -> Json:
    return {
        "turn": turn.number,
        "model": turn.model,
        "user": [each.text for each in turn.prompt.news if each.kind == "user"],
        "text": turn.said.text,
        "calls": [
            {"name": call.name, "arguments": call.arguments, "result": call.result, "repeats": call.repeats}
            for call in turn.calls
        ],
        "input_tokens": turn.input_tokens,
        "output_tokens": turn.output_tokens,
        "duration_seconds": turn.seconds,
        "observed": "observed" in turn.report,
        "repairs": turn.rules,
        "problems": turn.failures,
        "remarks": turn.remarks,
    }
