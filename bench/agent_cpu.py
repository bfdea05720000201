"""The CPU time that an agent's request costs: mended in each protocol, and translated by the gateway."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass
from statistics import median

from bench.agent_traffic import ANTHROPIC, CHAT, GEMINI, PROTOCOLS, RESPONSES, AgentProtocol
from bench.bedrock import INVOKE_MODEL, MENDED_INVOKE_MODEL
from bench.proxies import BARE, GATEWAY, GATEWAY_MODELS, LITELLM_PROXY, TOOLMEND, Proxy, Rig, in_turn
from bench.results import Findings, Size, at_most, ratios
from bench.traffic import WrongAnswer


@dataclass(frozen=True)
class Load:
    """`ours` may spend at most `limit` times what `other` does."""

    name: str
    client: AgentProtocol
    upstream: AgentProtocol
    model: str
    ours: str
    other: str
    limit: float


_PAIRS = ((ANTHROPIC, CHAT), (RESPONSES, CHAT), (GEMINI, CHAT), (CHAT, RESPONSES), (CHAT, ANTHROPIC))
_MENDED: dict[AgentProtocol, Load] = {
    each: Load(each.name, each, each, "m", TOOLMEND, BARE, 1.25) for each in (*PROTOCOLS, INVOKE_MODEL)
}
_TRANSLATED = [
    Load(
        f"{client.name} to {upstream.name}",
        client,
        upstream,
        GATEWAY_MODELS[upstream.name],
        GATEWAY,
        LITELLM_PROXY,
        0.25,
    )
    for client, upstream in _PAIRS
]
_SIGNED = Load(MENDED_INVOKE_MODEL.name, MENDED_INVOKE_MODEL, MENDED_INVOKE_MODEL, "", TOOLMEND, LITELLM_PROXY, 0.25)
_LOADS = [*_MENDED.values(), _SIGNED, *_TRANSLATED]


def measure(rig: Rig, size: Size) -> Findings:
    names = [name for name in (TOOLMEND, BARE, GATEWAY, LITELLM_PROXY) if name == GATEWAY or name in rig.names]
    spent: dict[tuple[Load, str], list[float]] = defaultdict(list)
    with ExitStack() as stack:
        proxies = [stack.enter_context(rig.started(name)) for name in names]
        pairs = {load: [each for each in proxies if each.name in (load.ours, load.other)] for load in _LOADS}
        for load, pair in pairs.items():  # The first request of each kind pays for imports and caches.
            for proxy in pair:
                _seconds_each(rig, proxy, load, 1)
        for number in range(size.rounds):
            for load, pair in pairs.items():
                for proxy in in_turn(pair, number):
                    spent[load, proxy.name].append(_seconds_each(rig, proxy, load, size.streams))
    rows = [
        at_most(
            f"{load.name}, against {load.other}",
            ratios(spent[load, load.ours], spent[load, load.other]),
            load.limit,
            "×",
        )
        for load in _LOADS
        if load.other in names
    ]
    rows += [
        at_most(
            f"{load.name}, against {load.upstream.name} untranslated",
            ratios(spent[load, GATEWAY], spent[_MENDED[load.upstream], TOOLMEND]),
            1.5,
            "×",
        )
        for load in _TRANSLATED
    ]
    table = [["Load", *(f"{name}, ms" for name in names)]]
    table += [[load.name, *(_shown(spent[load, name]) for name in names)] for load in _LOADS]
    return Findings(table, rows)


def _seconds_each(rig: Rig, proxy: Proxy, load: Load, streams: int) -> float:
    """For one request and its whole reply, of `streams` that run at once."""
    request = load.client.request(load.model)
    path = load.client.path_for(load.model)
    rig.upstream.agent_protocol = load.upstream
    headers = load.client.headers(f"http://127.0.0.1:{rig.upstream.port}", request)
    before = proxy.cpu_seconds()
    with ThreadPoolExecutor(streams) as pool:
        answers = list(pool.map(lambda _: proxy.ask(request, path=path, headers=headers), range(streams)))
    seconds = proxy.cpu_seconds() - before
    try:
        for (body,) in answers:
            load.client.check(body)
    except WrongAnswer as error:
        raise WrongAnswer(f"{proxy.name} gave {error}") from None
    if load.client.needs_repair and proxy.name == TOOLMEND and rig.upstream.agent_request == request:
        raise WrongAnswer(f"{proxy.name} did not repair the request of the {load.name} agent")
    return seconds / streams


def _shown(seconds: list[float]) -> str:
    return f"{median(seconds) * 1e3:.0f}" if seconds else "-"
