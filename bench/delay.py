"""How much later the first token comes through each proxy than straight from the model."""

import re
import time
from collections import Counter
from contextlib import ExitStack
from http.client import HTTPConnection
from statistics import median

import psutil

from bench.proxies import Proxy, Rig, in_turn
from bench.results import Findings, Size, quartiles
from bench.traffic import SHORT_STREAM

_TOKEN = re.compile(rb'"content": ?"[^"]')


def measure(rig: Rig, size: Size) -> Findings:
    direct = Proxy("the model itself", rig.upstream.port, psutil.Process())
    routes = [direct, *rig.running()]
    waits: dict[str, list[float]] = {each.name: [] for each in routes}
    asked: Counter[str] = Counter()
    with ExitStack() as stack:
        connected = [(each, stack.enter_context(each.connect())) for each in routes]
        for each in connected:  # The first request pays for the connections.
            _milliseconds(*each)
        for number in range(size.first_tokens):
            for proxy, connection in in_turn(connected, number):
                before = rig.upstream.requests
                waits[proxy.name].append(_milliseconds(proxy, connection))
                asked[proxy.name] += rig.upstream.requests - before
    table = [["Proxy", "Added delay, ms", "Middle half", "Upstream requests"]]
    for name in rig.names:
        added = [wait - least for wait, least in zip(waits[name], waits[direct.name], strict=True)]
        table.append([name, f"{median(added):.1f}", quartiles(added), f"{asked[name] / size.first_tokens:g}"])
    return Findings(table)


def _milliseconds(proxy: Proxy, connection: HTTPConnection) -> float:
    request = SHORT_STREAM.request()
    body = b""
    start = time.perf_counter()
    response = proxy.send(connection, request)
    while not _TOKEN.search(body) and (more := response.read1()):
        body += more
    wait = time.perf_counter() - start
    proxy.check(SHORT_STREAM, [body + response.read()])
    return wait * 1e3
