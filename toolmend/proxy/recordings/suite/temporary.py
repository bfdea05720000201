"""Move recordings to this run's temporary folders, as pytest makes new ones each time.

To ignore the folder in a request would not be enough: the recorded reply would send a tool to the old one. So a copy of
the recording gets the new folder in both.
"""

import re
from collections.abc import Iterator
from pathlib import Path
from string import digits

import pytest
from mitmproxy import http

from toolmend.proxy.compat.misc import serialized
from toolmend.proxy.messages import body_of
from toolmend.proxy.recordings.offline import read_cached
from toolmend.proxy.recordings.recording import Recording
from toolmend.proxy.recordings.redaction import replace_everywhere

_PARENTS = rb"(?:/[\w.@+~\x80-\xff-]{1,255}+){0,20}?"
_NUMBER = rb"\d(?!\w|\.\w)"
_SIGN = b"/pytest-of-"
_USUAL_FOLDER = re.compile(
    rb"(?P<session>%b%b[^/\s\"]{1,255}+/pytest-\d+(?:/popen-gw\d+)?)(?P<test>/test_\w*%b)?" % (_PARENTS, _SIGN, _NUMBER)
)


class TemporaryFolders:
    """`own` is the test's `tmp_path`, if it has one."""

    def __init__(self, factory: pytest.TempPathFactory, own: Path | None) -> None:
        self._factory = factory
        self._own = own

    def moved(self, file: Path) -> Path:
        """A copy, or the file itself if it names no other run's folder. Raises UnreadableFlows, or OSError."""
        flows = read_cached(file).http_flows
        moves = dict(move for flow in flows for move in self._moves(flow))
        if all(old == new for old, new in moves.items()):
            return file
        copy = self._factory.mktemp("toolmend") / file.name
        copy.write_bytes(b"".join(serialized(_with_moves(flow, moves)) for flow in flows))
        rules = file.with_suffix(".rules")
        if rules.is_dir():
            copy.with_suffix(".rules").symlink_to(rules.resolve())
        return copy

    def _moves(self, flow: http.HTTPFlow) -> Iterator[tuple[bytes, bytes]]:
        recording = Recording.of(flow)
        body = recording.first.request if recording else body_of(flow.request)
        if _SIGN in body:
            for found in _USUAL_FOLDER.finditer(body):
                if self._own and found["test"]:
                    yield found[0], bytes(self._own)
                else:
                    yield found["session"], bytes(self._factory.getbasetemp())
        if not self._own:
            return
        name = f"/{self._own.name.rstrip(digits)}".encode()
        if name in body:  # With --basetemp, only its name gives the folder away.
            for found in re.finditer(rb"%b%b\d*%b" % (_PARENTS, re.escape(name), _NUMBER), body):
                yield found[0], bytes(self._own)


def _with_moves(flow: http.HTTPFlow, moves: dict[bytes, bytes]) -> http.HTTPFlow:
    """In two steps, and the longest first, since one path may be part of another."""
    flow = flow.copy()
    stand_ins = {old: b"<temporary folder %d>" % at for at, old in enumerate(sorted(moves, key=len, reverse=True))}
    for old, stand_in in stand_ins.items():
        replace_everywhere(flow, old, stand_in)
    for old, stand_in in stand_ins.items():
        replace_everywhere(flow, stand_in, moves[old])
    return flow
