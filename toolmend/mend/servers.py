"""Which server stands at an address that no rule file names."""

import logging
from dataclasses import dataclass
from urllib.parse import SplitResult

from toolmend.cache import Cache
from toolmend.report import printable
from toolmend.rules.loader import FALLBACK, RuleBook
from toolmend.rules.provider import Provider

logger = logging.getLogger(__name__)

_BYTES = 1 << 20


@dataclass(frozen=True)
class Address:
    """`server` is the host and the port as they were written."""

    server: str
    port: int
    path: str

    @classmethod
    def of(cls, url: SplitResult) -> "Address":
        server = url.netloc.rpartition("@")[2]
        port = server.rpartition(":")[2]
        return cls(server, int(port) if port.isdecimal() else 0, url.path)

    def __str__(self) -> str:
        return self.server + self.path


class KnownServers:
    """Threads may share one."""

    def __init__(self) -> None:
        self._said = Cache(_BYTES)

    def provider_at(self, book: RuleBook, address: Address) -> Provider:
        for provider in book.with_signs:
            if provider.signs.has_path(address.path.rstrip("/")):
                return self._recognised(provider, address, "its path")
        for provider in book.with_signs:
            if address.port in provider.signs.ports:
                return self._recognised(provider, address, "its port")
        return book.providers[FALLBACK]

    def _recognised(self, provider: Provider, address: Address, sign: str) -> Provider:
        key = (address.server, provider.name)
        if not self._said.get(key):
            self._said.put(key, True, len(address.server))
            logger.info("toolmend: %s", printable(f"{address.server} gets the rules of {provider.name}, by {sign}"))
        return provider
