"""The short way for a run of chunks that are each one event of text, which is nearly all of a streamed reply."""

import re

from toolmend import jsonio
from toolmend.scan.scanner import ALWAYS, Scanner
from toolmend.wire.forms import form_of
from toolmend.wire.framing import Frame, Wrapping

_MOST_TRIES = 16  # For one reply. Some servers' events have no steady form.
_LONGEST_RUN = 1 << 20


class TextRun:
    """Matches each chunk against the form of the event before it, and gives its text straight to the scanner.

    So the scanner runs ahead of the protocol's editor, which catches up when the run ends. `waiting` is a chunk that
    has been scanned and has not gone out.

    It saves 5 µs a chunk in a tight loop, but 30 to 50 µs when chunks come 2 ms apart, as a model's do.
    """

    def __init__(self, largest_frame: int, wrapping: Wrapping | None) -> None:
        self.waiting = b""
        self._wrapping = wrapping
        self._longest = min(largest_frame, _LONGEST_RUN)
        self._pattern = re.compile(rb"(?!)")
        self._last_form = b""
        self._tries = 0
        self._scanner: Scanner | None = None  # Only during a run.
        self._alarm = ALWAYS
        self._room = 0
        self._waiting_text = ""
        self._unscanned = ""  # It has gone out, as it set off no alarm.
        self._sent_texts: list[str] = []
        self._last_sent: re.Match[bytes] | None = None

    def begin(self, frame: Frame, text: str, scanner: Scanner) -> None:
        """After a frame with only `text` has gone out as it came, and nothing else is held."""
        if self._wrapping:
            line = self._wrapping.unwrap(frame.raw)
            frame = Frame(line, payload=line[:-1], tail=line[-1:])
        if self._pattern.fullmatch(frame.raw):
            self._last_form = b""
        elif not self._learn(frame, text):
            return
        self._scanner = scanner
        self._alarm = scanner.alarm()
        self._room = self._longest

    def take(self, chunk: bytes) -> bytes | None:
        """What the client gets next. None means that the chunk must go the long way, after `end` and `waiting`."""
        if not self._scanner:
            return None
        self._room -= len(chunk)
        event = self._pattern.fullmatch(self._wrapping.unwrap(chunk) if self._wrapping else chunk)
        text = event and jsonio.glance(event[1])
        if not text or self._room < 0:
            return None
        if self._alarm.search(text):
            out = self._scan(self._scanner, chunk, text)
            if not out:
                return out
        else:
            out = chunk
            self._unscanned += text
        self._sent_texts.append(text)
        self._last_sent = event
        return out

    def end(self) -> bytes:
        """One event that has all the text which went out in this run. Empty if none did."""
        scanner = self._scanner
        event = self._last_sent
        self._scanner = None
        self._last_sent = None
        if not (scanner and event):
            return b""
        if self._unscanned:
            scanner.feed(self._unscanned)
            self._unscanned = ""
        text = jsonio.dumps("".join(self._sent_texts))
        self._sent_texts.clear()
        joined = event.string[: event.start(1)] + text + event.string[event.end(1) :]
        return self._wrapping.wrap(joined) if self._wrapping else joined

    def _scan(self, scanner: Scanner, chunk: bytes, text: str) -> bytes | None:
        try:
            is_plain = scanner.feed(self._unscanned + text)
            self._alarm = scanner.alarm()
        except Exception:
            self.waiting += chunk
            raise
        self._unscanned = ""
        if is_plain and not self.waiting:
            return chunk
        return self._wait_or_release(scanner, chunk, text)

    def _wait_or_release(self, scanner: Scanner, chunk: bytes, text: str) -> bytes | None:
        """A word that may begin a call is nearly always cleared by the next piece, so one chunk may wait here."""
        if not self.waiting:
            if scanner.settled == scanner.length:
                return None
            self.waiting = chunk
            self._waiting_text = text
            return b""
        if not scanner.is_plain_from(scanner.length - len(text) - len(self._waiting_text)):
            return None
        both = self.waiting + chunk
        self.waiting = b""
        self._sent_texts.append(self._waiting_text)
        return both

    def _learn(self, frame: Frame, text: str) -> bool:
        """Compiling is slow, so a form must have come twice in a row."""
        self._tries += 1
        if self._tries > _MOST_TRIES:
            return False
        form = form_of(frame, text)
        is_steady = bool(form) and form == self._last_form
        self._last_form = form
        if is_steady:
            self._pattern = re.compile(form)
        return is_steady
