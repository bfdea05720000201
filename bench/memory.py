"""Each proxy's resident memory: idle, over many flows, and after clients have left in the middle of a call."""

import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from bench.proxies import BARE, SECONDS_TO_WAIT, TOOLMEND, Proxy, Rig
from bench.results import Findings, Size, at_most
from bench.traffic import ABANDONED, CALL, CALL_BURST, SMALL, WrongAnswer
from bench.upstream import Upstream

_MIX = [*[SMALL] * 7, CALL, CALL, CALL_BURST]
_FLOWS_ON_A_CONNECTION = 100


def measure(rig: Rig, size: Size) -> Findings:
    third = size.flows // 3
    moments = ["idle", *(f"after {each:,} flows" for each in (third, size.flows))]
    moments.append(f"after {size.abandoned} abandoned streams")
    # On an interrupt the proxies stop first, which ends the pool's work.
    with ThreadPoolExecutor() as pool, ExitStack() as stack:
        proxies = [stack.enter_context(rig.started(name)) for name in rig.names]
        for proxy in proxies:
            proxy.check(SMALL, proxy.ask(SMALL.request()))
        used = {proxy.name: [proxy.megabytes()] for proxy in proxies}
        pair = [proxy for proxy in proxies if proxy.name in (TOOLMEND, BARE)]
        for flows in (range(third), range(third, size.flows)):
            list(pool.map(_carry, pair, [flows] * len(pair)))
            for proxy in pair:
                used[proxy.name].append(proxy.megabytes())
            so_far = ", ".join(f"{proxy.name} {used[proxy.name][-1]:.1f} MB" for proxy in pair)
            print(f"After {flows.stop:,} flows: {so_far}", file=sys.stderr)
        for proxy in pair:
            for _ in range(size.abandoned):
                _abandon(proxy, rig.upstream)
            used[proxy.name].append(proxy.megabytes())
    ours = used[TOOLMEND]
    most_above = max(one - other for one, other in zip(ours, used[BARE], strict=True))
    rows = [at_most(f"most above {BARE}", [most_above], 20, " MB", 1)]
    rows.append(at_most(f"growth after flow {third:,}", [ours[2] - ours[1]], 2, " MB", 1))
    rows.append(at_most("growth over abandoned streams", [ours[3] - ours[2]], 5, " MB", 1))
    table = [[name, *(f"{each:.1f}" for each in used[name]), *["-"] * (4 - len(used[name]))] for name in rig.names]
    return Findings([["MB", *moments], *table], rows)


def _carry(proxy: Proxy, flows: range) -> None:
    with proxy.connect() as connection:
        for number in flows:
            scene = _MIX[number % len(_MIX)]
            proxy.check(scene, [proxy.send(connection, scene.request(variant=number + 1)).read()])
            if number % _FLOWS_ON_A_CONNECTION == 0:
                connection.close()


def _abandon(proxy: Proxy, upstream: Upstream) -> None:
    with proxy.connect() as connection:
        response = proxy.send(connection, ABANDONED.request())
        if response.status != 200 or not upstream.stalled.acquire(timeout=SECONDS_TO_WAIT):
            raise WrongAnswer(f"{proxy.name} did not open a stream (status {response.status})")
        time.sleep(0.01)  # For the proxy to read what it will be left holding.
        response.close()
    if not upstream.hung_up.acquire(timeout=SECONDS_TO_WAIT):
        raise WrongAnswer(f"{proxy.name} kept the model's stream open after its client had left")
