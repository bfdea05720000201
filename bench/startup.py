"""The CPU time from a proxy's start to its first answer."""

from statistics import median

from bench.proxies import BARE, TOOLMEND, Rig, in_turn
from bench.results import Findings, Size, at_most
from bench.traffic import CALL, SMALL


def measure(rig: Rig, size: Size) -> Findings:
    answered: dict[str, list[float]] = {name: [] for name in rig.names}
    called: dict[str, list[float]] = {name: [] for name in rig.names}
    for number in range(size.rounds):
        # The peers have no target here, and LiteLLM takes long to start.
        for name in in_turn([TOOLMEND, BARE] if number else rig.names, number):
            with rig.started(name) as proxy:
                for scene, samples in ((SMALL, answered), (CALL, called)):
                    proxy.check(scene, proxy.ask(scene.request()))
                    samples[name].append(proxy.cpu_seconds())
    above = [ours - bare for ours, bare in zip(answered[TOOLMEND], answered[BARE], strict=True)]
    table = [[name, *(f"{median(each[name]):.2f}" for each in (answered, called))] for name in rig.names]
    return Findings(
        [["Proxy", "First answer, s", "First call, s"], *table],
        [at_most(f"first answer, above {BARE}", above, 0.4, " s")],
    )
