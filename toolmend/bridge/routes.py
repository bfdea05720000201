"""Which upstream serves a model name."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from toolmend.rules.loader import RuleBook
from toolmend.rules.provider import Provider
from toolmend.rules.source import suggestion


class Refused(Exception):
    """The gateway answers with this status, and a message that says what to do."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Upstream:
    """A provider's `upstream`. Requests in none of its `protocols` are translated to the first."""

    provider: str
    url: str = ""
    protocols: Sequence[str] = ("openai-chat",)
    key_env: str = ""
    key_command: Sequence[str] = ()
    key_seconds: float = 180
    project: str = ""
    pass_key: bool = False
    aliases: Mapping[str, str] = field(default_factory=dict)
    default: str = ""
    translated: Mapping[str, dict[str, Any]] = field(default_factory=dict)


class Routes:
    """`addresses` are NAME=URL. Raises ValueError for a wrong one, and for rules that contradict each other."""

    def __init__(self, book: RuleBook, addresses: Sequence[str] = ()) -> None:
        self._upstreams = {name: _upstream(provider) for name, provider in book.providers.items()}
        for address in addresses:
            name, equals, url = address.partition("=")
            if not equals or "/" in name:
                raise ValueError("an upstream is given as NAME=URL, such as qwen=http://localhost:8000/v1")
            provider = book.provider(name).name
            self._upstreams[provider] = replace(self._upstreams[provider], url=_base_url(provider, url))
        defaults = [each for each in self._upstreams.values() if each.default]
        if defaults[1:]:
            raise ValueError(f"{defaults[0].provider} and {defaults[1].provider} both give a default model; keep one")
        self._default = defaults[0] if defaults else None

    def find(self, model: str) -> tuple[Upstream, str]:
        """The upstream, and its own name for the model. Raises Refused."""
        aliases = [(each, *alias) for each in self._upstreams.values() for alias in each.aliases.items()]
        for upstream, alias, target in aliases:
            if alias == model:
                return upstream, target
        name, slash, rest = model.partition("/")
        if rest and (named := self._upstreams.get(name) or self._upstreams.get(name.lower())):
            return named, named.aliases.get(rest, rest)
        for upstream, alias, target in aliases:
            if fnmatchcase(model.lower(), alias.lower()):
                return upstream, target
        if self._default and not slash:
            return self._default, self._default.default
        served = sorted(each.provider for each in self._upstreams.values() if each.url)
        hint = suggestion(name[:100], served) if rest and name else ""
        raise Refused(
            404,
            f"No route for the model '{model[:100]}'{hint if hint.endswith('?') else '.'} Name it as PROVIDER/MODEL,"
            f" where PROVIDER is one of {', '.join(served)}, or set upstream.aliases or .default in a rule file.",
        )

    def names(self) -> Iterator[tuple[str, str]]:
        """Each model name or pattern that has a route, with its provider."""
        for upstream in sorted(self._upstreams.values(), key=lambda each: each.provider):
            own = dict.fromkeys(filter(None, ["*", upstream.default, *upstream.aliases.values()]))
            names = [*(f"{upstream.provider}/{model}" for model in own), *upstream.aliases]
            yield from ((name, upstream.provider) for name in names if upstream.url)


def _upstream(provider: Provider) -> Upstream:
    """Only files of the provider's own name count: one that extends another must not get its address or its key."""
    settings: dict[str, Any] = {}
    for layer in reversed(provider.layers):
        settings = layer.get("upstream", {}) | settings
        if layer.get("extends") != provider.name:
            break
    if protocol := settings.pop("protocol", None):
        settings["protocols"] = [protocol] if isinstance(protocol, str) else protocol
    if "url" in settings:
        settings["url"] = _base_url(provider.name, settings["url"])
    return Upstream(provider.name, **settings)


def _base_url(provider: str, url: str) -> str:
    """The message leaves the URL out, since a wrong one may hold a password."""
    try:
        parts = urlsplit(url.strip())
        sound = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and url.isascii()
    except ValueError:
        sound = False
    if not sound or "@" in parts.netloc or parts.query or parts.fragment:
        raise ValueError(f"the upstream of {provider} must be an http or https URL with no user name and no query")
    return parts.geturl().rstrip("/")
