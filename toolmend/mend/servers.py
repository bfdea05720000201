"""Which server stands at an address that no rule file names, and what its replies have shown of its models."""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from urllib.parse import SplitResult

from toolmend.cache import Cache
from toolmend.mend.context.sizing import Seen
from toolmend.report import printable
from toolmend.rules.loader import FALLBACK, RuleBook
from toolmend.rules.provider import Provider

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Server:
    """The place that a request goes to. `memory` is shared by all, and `learns` is off for a replay.

    What a reply shows holds for its path and its model alone, and only until a reply shows otherwise. So a router that
    passes on one model's replies from Ollama does not get Ollama's rules for its other models.
    """

    book: RuleBook
    memory: Cache
    url: SplitResult
    named: Provider | None = None  # By an option, a route or a file's hosts.
    learns: bool = True

    @property
    def name(self) -> str:
        """The host and the port, as they were written."""
        return self.url.netloc.rpartition("@")[2]

    @property
    def address(self) -> str:
        return self.name + self.url.path

    def by_address(self) -> Provider:
        if self.named:
            return self.named
        port = self.name.rpartition(":")[2]
        for provider in self.book.with_signs:
            if provider.signs.has_path(self.url.path.rstrip("/")):
                return self._recognised(provider, "its path")
        for provider in self.book.with_signs:
            if port.isdecimal() and int(port) in provider.signs.ports:
                return self._recognised(provider, "its port")
        return self.book.providers[FALLBACK]

    @property
    def has_shown_itself(self) -> bool:
        """For any model. It spares other servers' requests a search for theirs."""
        return not self.named and self.learns and bool(self.memory.get(self.address))

    def by_replies(self, model: str) -> Provider | None:
        return self.book.providers.get(self.memory.get((self.address, model)))

    def replied(self, model: str, headers: Mapping[str, str], ends: bytes) -> Provider | None:
        """Take a successful reply. Returns the provider whose signs it has, unless another's rules were asked for."""
        if self.named and self.named.name != FALLBACK:
            return None
        shown = f"server: {headers.get('server', '')}\n".encode(errors="replace") + ends
        provider = next((each for each in self.book.with_signs if each.signs.are_in(shown)), None)
        if self.named or not self.learns:
            return provider
        if provider:
            self.memory.put(self.address, True, len(self.address))
            self.memory.put((self.address, model), provider.name, len(self.address) + len(model))
            self._recognised(provider, "its replies")
        else:
            self.memory.pop((self.address, model))
        return provider

    def seen(self, model: str) -> Seen | None:
        found: Seen | None = self.memory.get((Seen, self.name, model))
        return found

    def keep_seen(self, model: str, seen: Seen) -> None:
        if self.learns:
            self.memory.put((Seen, self.name, model), seen, len(self.name) + len(model))

    def _recognised(self, provider: Provider, sign: str) -> Provider:
        said = (logger, self.name, provider.name)
        if self.learns and not self.memory.get(said):
            self.memory.put(said, True, len(self.name))
            logger.info("toolmend: %s", printable(f"{self.name} gets the rules of {provider.name}, by {sign}"))
        return provider
