"""The framers: no byte is lost, cuts change nothing, and what was written is read back."""

import json

from tests.fuzz.making import cut_up, value
from toolmend.wire.framing import Array, Document, Events, Lines

BOM = b"\xef\xbb\xbf"
PARTS = [
    *(b"\n", b"\n", b"\r", b"\r\n", b"\n\n", b" ", b"data: ", b"data:", b"event: a", b": note", b"[DONE]", BOM),
    *(b"{", b"}", b"[", b"]", b",", b'"', b"\\", b'{"a": "}"}', b"\xff", b"\xc3", b"\0"),
]


def frames_of(framer, chunks):
    return [frame for chunk in chunks for frame in framer.feed(chunk)] + framer.close()


def any_bytes(random):
    kind = random.choice([Array, Document, Events, Lines])
    body = b"".join(random.choices(PARTS, k=random.randrange(25)))
    whole, cut = frames_of(kind(), [body]), frames_of(kind(), cut_up(random, body))
    assert b"".join(frame.raw for frame in whole) == body, (kind, body)
    assert [(each.raw, each.payload) for each in cut] == [(each.raw, each.payload) for each in whole], (kind, body)


def as_event(random, document, newline):
    data = json.dumps(document, indent=random.choice([None, None, 1]), ensure_ascii=False).encode().split(b"\n")
    others = random.sample([b"event: a", b"id: 1", b": note"], random.randrange(3))
    return newline.join([*others, *(random.choice([b"data: ", b"data:"]) + line for line in data), b"", b""])


def written(random, kind, documents):
    newline = random.choice([b"\n", b"\r\n", b"\r"] if kind is Events else [b"\n", b"\r\n"])
    if kind is Events:
        return b"".join(as_event(random, each, newline) for each in documents)
    if kind is Array:
        return json.dumps(documents, indent=random.choice([None, 1])).encode().replace(b"\n", newline)
    lines = [json.dumps(each, ensure_ascii=False).encode() for each in documents]
    return newline.join(lines) + random.choice([b"", newline])


def written_frames(random):
    kind = random.choice([Array, Events, Lines])
    documents = [{"value": value(random)} for _ in range(random.randint(1, 4))]
    body, framer = random.choice([b"", b"", BOM]) + written(random, kind, documents), kind()
    frames = frames_of(framer, cut_up(random, body))
    holders = [frame for frame in frames if frame.payload]
    assert [json.loads(frame.payload) for frame in holders] == documents, body
    at = random.randrange(len(holders))
    documents[at] = holders[at].data = {"changed": value(random)}
    holders[at].changed = True
    again = frames_of(kind(), [b"".join(map(framer.render, frames))])
    assert [json.loads(frame.payload) for frame in again if frame.payload] == documents, body
