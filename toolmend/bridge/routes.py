"""Which upstream serves a model name."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from fnmatch import fnmatchcase
from typing import Any
from urllib.parse import urlsplit

from toolmend.rules.loader import FALLBACK, RuleBook
from toolmend.rules.provider import Provider
from toolmend.rules.source import suggestion
from toolmend.wire.protocols import PROTOCOLS

_NAME = re.compile(r"[\w.-]+", re.ASCII)


class Refused(Exception):
    """The gateway answers with this status, and a message that says what to do."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Upstream:
    """A provider's `upstream`. Requests in none of its `protocols` are translated to the first.

    `provider` names the rules that apply. An upstream with no rule file of its own has a `given_name` too.
    """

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
    given_name: str = ""

    @property
    def name(self) -> str:
        return self.given_name or self.provider

    @property
    def needs_key(self) -> bool:
        return bool(self.key_env or self.key_command or self.pass_key)

    def routed_names(self, models: Sequence[str] = ("*",)) -> list[str]:
        """The names by which a client asks for `models`, and for those that the rule file gives."""
        own = dict.fromkeys(filter(None, [*models, self.default, *self.aliases.values()]))
        return [*(f"{self.name}/{model}" for model in own), *self.aliases]


class Routes:
    """`addresses` are NAME=URL. Raises ValueError for a wrong one, and for rules that contradict each other.

    With `any_provider`, an unknown PROVIDER/MODEL is taken for one that NAME=URL once made. That is for saved requests.
    """

    def __init__(self, book: RuleBook, addresses: Sequence[str] = (), *, any_provider: bool = False) -> None:
        self._upstreams = {name: _upstream(provider) for name, provider in book.providers.items()}
        self._any_provider = any_provider
        for address in addresses:
            self._set_address(address, book)
        defaults = [each for each in self._upstreams.values() if each.default]
        if defaults[1:]:
            raise ValueError(f"{defaults[0].name} and {defaults[1].name} both give a default model; keep one")
        self._default = next(iter(defaults), None)

    @property
    def upstreams(self) -> list[Upstream]:
        """Those that have an address, by name."""
        return [upstream for _, upstream in sorted(self._upstreams.items()) if upstream.url]

    def find(self, model: str, client: str = "") -> tuple[Upstream, str]:
        """The upstream, and its own name for the model. `client` is the request's protocol. Raises Refused."""
        prefix, slash, rest = model.partition("/")
        for upstream in self._upstreams.values():
            if model in upstream.aliases:
                return upstream, upstream.aliases[model]
        if rest and prefix in self._upstreams:
            return self._at(prefix, rest)
        for upstream in self._upstreams.values():
            for pattern, target in upstream.aliases.items():
                if fnmatchcase(model.lower(), pattern.lower()):
                    return upstream, target
        if self._default and not (slash and _misspelt(prefix, self._upstreams)):
            return self._default, self._default.default
        # Only now, since local servers have ids such as Org/Model, whose first part may be a provider's name too.
        if rest and prefix.lower() in self._upstreams:
            return self._at(prefix.lower(), rest)
        if rest and self._any_provider:
            return Upstream(FALLBACK, given_name=prefix), rest
        if client and model and not slash and PROTOCOLS[client].default_provider:
            return self._at(PROTOCOLS[client].default_provider, model)
        raise Refused(404, self._no_route(model))

    def names(self) -> Iterator[tuple[str, str]]:
        """Each model name or pattern that has a route, with its provider."""
        for upstream in self.upstreams:
            for name in upstream.routed_names():
                yield name, upstream.name

    def _set_address(self, address: str, book: RuleBook) -> None:
        name, equals, url = address.partition("=")
        if not equals or (name not in book.providers and not _NAME.fullmatch(name)):
            raise ValueError("an upstream is given as NAME=URL, such as qwen=http://localhost:8000/v1")
        if name not in self._upstreams:
            # If this passed, the provider that was meant would keep its own address, and get the prompts.
            if name.lower() in book.providers or _misspelt(name.lower(), book.providers):
                hint = suggestion(name.lower(), book.providers)
                raise ValueError(f"unknown provider '{name}'{hint} A new one needs a name that is less alike")
            self._upstreams[name] = Upstream(FALLBACK, given_name=name)
        self._upstreams[name] = replace(self._upstreams[name], url=_base_url(name, url))

    def _at(self, name: str, model: str) -> tuple[Upstream, str]:
        upstream = self._upstreams[name]
        return upstream, upstream.aliases.get(model, model)

    def _no_route(self, model: str) -> str:
        served = [each.name for each in self.upstreams]
        prefix, _, rest = model.partition("/")
        hint = suggestion(prefix[:100], served)
        if not (prefix and rest and hint.endswith("?")):
            hint = "."
        return (
            f"No route for the model '{model[:100]}'{hint} Name it as PROVIDER/MODEL,"
            f" where PROVIDER is one of {', '.join(served)}, or set upstream.aliases or .default in a rule file."
        )


def _misspelt(name: str, providers: Iterable[str]) -> bool:
    """Whether `name` is about one letter away from a provider's. One with a suffix, such as vllm2, is not."""
    alike = [each for each in providers if each[0] == name[:1] and abs(len(each) - len(name)) <= 1]
    return any(not name.startswith(each) for each in get_close_matches(name[:100], alike, cutoff=0.75))


def _upstream(provider: Provider) -> Upstream:
    """Only files of the provider's own name count: one that extends another must not get its address or its key."""
    settings: dict[str, Any] = {}
    for layer in reversed(provider.layers):
        settings = layer.get("upstream", {}) | settings
        if layer.get("extends") != provider.name:
            break
    protocol = settings.pop("protocol", None)
    if isinstance(protocol, str):
        settings["protocols"] = [protocol]
    elif protocol:
        settings["protocols"] = protocol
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
