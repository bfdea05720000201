"""The CPU time that each proxy's process spends on four loads in Chat, each of which stresses one thing."""

from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from statistics import median

from bench.proxies import BARE, LITELLM_PROXY, PEERS, TOOLMEND, Proxy, Rig, in_turn
from bench.results import Findings, Size, at_most, ratios
from bench.traffic import CALL_STREAM, LARGE, PROSE_STREAM, SMALL, Scene

# The most that toolmend may spend, as a multiple of what the other does.
_TARGETS = {
    BARE: {LARGE: 1.6, PROSE_STREAM: 1.25},
    LITELLM_PROXY: {LARGE: 0.25, PROSE_STREAM: 0.5},
}
_SCENES = [SMALL, LARGE, PROSE_STREAM, CALL_STREAM]


def measure(rig: Rig, size: Size) -> Findings:
    proxies = rig.running()
    for proxy in proxies:  # The first request of each kind pays for imports and caches.
        for scene in _SCENES:
            proxy.check(scene, proxy.ask(scene.request()))
    spent: dict[tuple[str, Scene], list[float]] = defaultdict(list)
    for number in range(size.rounds):
        for scene in _SCENES:
            for proxy in in_turn(proxies, number):
                spent[proxy.name, scene].append(_seconds_each(proxy, scene, size))
    rows = [
        at_most(f"{scene.name}, against {other}", ratios(spent[TOOLMEND, scene], spent[other, scene]), limit, "×")
        for other, limits in _TARGETS.items()
        if other in rig.names
        for scene, limit in limits.items()
    ]
    head = [f"{scene.name}, {'µs a chunk' if scene.streams else 'ms'}" for scene in _SCENES]
    table = [[name, *(_shown(scene, median(spent[name, scene])) for scene in _SCENES)] for name in rig.names]
    return Findings([["Proxy", *head], *table], rows)


def _seconds_each(proxy: Proxy, scene: Scene, size: Size) -> float:
    """For one request, or for one chunk of a stream."""
    request = scene.request()
    before = proxy.cpu_seconds()
    if scene.streams:
        with ThreadPoolExecutor(size.streams) as pool:
            bodies = [each[0] for each in pool.map(proxy.ask, [request] * size.streams)]
    else:
        # Slow requests need fewer to outlast the CPU clock's tick.
        times = size.requests // (3 if scene is LARGE else 1) // (8 if proxy.name in PEERS else 1)
        bodies = proxy.ask(request, max(times, 1))
    seconds = proxy.cpu_seconds() - before
    proxy.check(scene, bodies)
    return seconds / len(bodies) / (len(scene.deltas) if scene.streams else 1)


def _shown(scene: Scene, seconds: float) -> str:
    return f"{seconds * 1e6:.0f}" if scene.streams else f"{seconds * 1e3:.2f}"
