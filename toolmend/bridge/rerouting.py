"""A request that is addressed to a provider, and that a rule sends to another of its protocols at the same host."""

import re
from collections.abc import MutableMapping
from dataclasses import dataclass
from urllib.parse import unquote, urlsplit

from toolmend.bridge.exchange import GatewayExchange, RoutedRequest
from toolmend.bridge.routes import Refused, Upstream
from toolmend.mend.mender import Mender
from toolmend.report import Kind, Report
from toolmend.wire.protocols import PROTOCOLS, plain_path, protocol_for

# Azure's older paths serve Chat alone. One of them names the deployment, which /openai/v1 takes as the model.
_OLDER_AZURE_BASE = re.compile(r"/openai/deployments/(?P<model>[^/]+)\Z|\A/models\Z")
_OF_THE_CLIENTS_PROTOCOL = ("api-version", "beta")


@dataclass(frozen=True)
class _OwnHost:
    """The one route of a request that needs no gateway."""

    upstream: Upstream

    def find(self, model: str, client: str = "") -> tuple[Upstream, str]:
        return self.upstream, model


class ReroutedExchange(GatewayExchange):
    """`target` is the path and query that take the place of the client's."""

    target = ""

    def move_key(self, headers: MutableMapping[str, str]) -> None:
        """Put the client's key where the new protocol has it."""
        header = PROTOCOLS[self.client].key_header
        if header and header in headers:
            name, value = PROTOCOLS[self.protocol].auth_header(headers.pop(header))
            headers.setdefault(name, value)


def rerouted(
    mender: Mender, url: str, body: bytes, report: Report, *, observing: bool = False
) -> ReroutedExchange | None:
    """None if the request stays as it is. `report` is that of its usual mending, which names the model."""
    rules = mender.provider_for(urlsplit(url).hostname or "").rules(report.model)
    if all(each.send_as in ("", report.protocol) for each in rules.settings):
        return None  # Nearly always, and without parsing the request again.
    try:
        routed = _routed(mender, url, body)
        entry = routed and routed.rerouting(mender, routed.document)
        if not routed or not entry:
            return None
        if observing:
            routed.note(entry, report)
            return None
        return _exchange(mender, routed, url, entry.send_as)
    except Refused as refusal:
        report.warn(f"the request was not sent in another protocol: {refusal}", Kind.NOT_TRANSLATED)
        return None


def as_rerouted(mender: Mender, target: str, body: bytes, *, sent_to: str) -> ReroutedExchange:
    """For a saved request that the client addressed to `target`, and that went to `sent_to`. Raises Refused."""
    url = f"//{urlsplit(sent_to).netloc}{target}"
    routed = _routed(mender, url, body)
    protocol = protocol_for(sent_to)
    if not routed or not protocol:
        raise Refused(404, "One of its paths is not that of a protocol.")
    return _exchange(mender, routed, url, protocol.name)


def _routed(mender: Mender, url: str, body: bytes) -> RoutedRequest | None:
    """None for a path that generates no reply, or has no other protocol beside it."""
    parts = urlsplit(url)
    path = plain_path(parts.path)
    protocol = protocol_for(path)
    if not protocol or not protocol.gateway_paths or not path.endswith(protocol.gateway_paths[0]):
        return None
    action = protocol.gateway_paths[0]
    base = path.removesuffix(action)
    deployment = ""
    if older := _OLDER_AZURE_BASE.search(base):
        deployment = unquote(older["model"] or "")
        base = f"{base[: older.start()]}/openai/v1"
    provider = mender.provider_for(parts.hostname or "")
    upstream = Upstream(provider.name, f"//{parts.netloc}{base}", [protocol.name])
    routed = RoutedRequest(_OwnHost(upstream), f"/v1{action}", body)
    routed.model = deployment or routed.model
    return routed


def _exchange(mender: Mender, routed: RoutedRequest, url: str, protocol: str) -> ReroutedExchange:
    exchange = ReroutedExchange(mender, routed, sent_as=protocol)
    pairs = urlsplit(url).query.split("&")
    query = "&".join(each for each in pairs if each.partition("=")[0] not in _OF_THE_CLIENTS_PROTOCOL)
    exchange.target = urlsplit(exchange.url)._replace(netloc="", query=query).geturl()
    return exchange
