"""Decompress a body, whole or as it streams, up to a limit. Servers are asked not to compress, but some do."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

from toolmend.calls import LimitExceeded
from toolmend.rules.provider import Limits

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

LARGEST_DECODED = Limits().request_bytes
LARGEST_BURST = 16 << 20
GREATEST_RATIO = 200

type _Inflate = Callable[[bytes, int], bytes]  # It may stop once it has given that many bytes.


def decoder_for(encoding: str) -> Callable[[bytes], bytes] | None:
    """A function from each chunk to its plain bytes, or None for an encoding that is no known compression.

    The function raises LimitExceeded if a stream expands too far, and ValueError if it is damaged.
    """
    inflate = _inflater(encoding)
    return _Capped(inflate) if inflate else None


def decompress(body: bytes, encoding: str, limit: int) -> bytes:
    """A whole body. Raises LimitExceeded if it is over `limit` bytes, and ValueError if it cannot be decompressed."""
    if not is_identity(encoding):
        inflate = _inflater(encoding)
        if not inflate:
            raise ValueError(f"its content encoding {encoding[:40]!r} is unknown")
        body = _inflated(inflate, body, limit)
    if len(body) > limit:
        raise LimitExceeded(f"its body is larger than {limit} bytes")
    return body


class _Capped:
    """Each compressed byte allows 200 bytes of output. Of an unused allowance, at most one burst is kept."""

    def __init__(self, inflate: _Inflate) -> None:
        self._inflate = inflate
        self._allowance = LARGEST_BURST

    def __call__(self, chunk: bytes) -> bytes:
        self._allowance = min(self._allowance + GREATEST_RATIO * len(chunk), LARGEST_BURST)
        plain = _inflated(self._inflate, chunk, self._allowance)
        self._allowance -= len(plain)
        if self._allowance < 0:
            raise LimitExceeded(
                f"it expands more than {GREATEST_RATIO} times, or to over {LARGEST_BURST >> 20} MiB at once"
            )
        return plain


class _Members:
    """A stream may be several compressed members, one after another."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start = start
        self._current = start()

    def __call__(self, chunk: bytes, most: int) -> bytes:
        parts = []
        while chunk and most > 0:
            if self._current.eof:
                self._current = self._start()
            parts.append(self._current.decompress(chunk, most))
            most -= len(parts[-1])
            chunk = self._current.unused_data if self._current.eof else b""
        return b"".join(parts)


def is_identity(encoding: str) -> bool:
    return encoding.strip().lower() in ("", "identity")


def _inflater(encoding: str) -> _Inflate | None:
    match encoding.strip().lower():
        case "gzip" | "x-gzip" | "deflate":
            return _Members(lambda: zlib.decompressobj(47))
        case "zstd":
            return _Members(zstd.ZstdDecompressor)
        case "br":
            process = brotli.Decompressor().process
            return lambda chunk, most: process(chunk, output_buffer_limit=most)
    return None


def _inflated(inflate: _Inflate, chunk: bytes, limit: int) -> bytes:
    try:
        return inflate(chunk, limit + 1)
    except (zlib.error, brotli.error, zstd.ZstdError):
        raise ValueError("its compressed data is damaged") from None
