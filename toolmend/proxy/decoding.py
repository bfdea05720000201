"""Decompress a body as it streams. Servers are asked not to compress, but some do."""

import sys
import zlib
from collections.abc import Callable
from typing import Any

import brotli

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

_DECOMPRESSORS: dict[str, Callable[[], Any]] = {
    "gzip": lambda: zlib.decompressobj(47),
    "x-gzip": lambda: zlib.decompressobj(47),
    "deflate": lambda: zlib.decompressobj(47),
    "zstd": zstd.ZstdDecompressor,
}


def decoder_for(encoding: str) -> Callable[[bytes], bytes] | None:
    """A function from each chunk to its plain bytes, or None for an unknown content encoding."""
    encoding = encoding.strip().lower()
    if encoding in ("", "identity"):
        return bytes
    if encoding == "br":
        process: Callable[[bytes], bytes] = brotli.Decompressor().process
        return process
    return _Members(_DECOMPRESSORS[encoding]) if encoding in _DECOMPRESSORS else None


class _Members:
    """A stream may be several compressed members, one after another."""

    def __init__(self, start: Callable[[], Any]) -> None:
        self._start, self._current = start, start()

    def __call__(self, chunk: bytes) -> bytes:
        parts = []
        while chunk:
            if self._current.eof:
                self._current = self._start()
            parts.append(self._current.decompress(chunk))
            chunk = self._current.unused_data if self._current.eof else b""
        return b"".join(parts)
