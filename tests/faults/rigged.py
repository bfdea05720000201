"""The addon, with a cap on the proxy's memory and CPU time, and with faults that a request can ask for.

The header `x-fault: MODULE:NAME:N` makes that function raise from its Nth call on. `x-keep-alive` sets the seconds
between keep-alives. Both hold until the next request.
"""

import itertools
import resource
from functools import reduce
from importlib import import_module

import psutil

from toolmend.mend import driver
from toolmend.proxy.script import addons as ours

MORE_MEMORY = 700 << 20
CPU_SECONDS_A_REQUEST = 20


class Rig:
    def __init__(self):
        self.undo, self.keep_alive = [], driver.KEEP_ALIVE_SECONDS

    def running(self):
        resource.setrlimit(resource.RLIMIT_DATA, (psutil.Process().memory_info().data + MORE_MEMORY, -1))

    def requestheaders(self, flow):
        used = sum(resource.getrusage(resource.RUSAGE_SELF)[:2])
        resource.setrlimit(resource.RLIMIT_CPU, (int(used) + CPU_SECONDS_A_REQUEST, -1))
        driver.KEEP_ALIVE_SECONDS = float(flow.request.headers.get("x-keep-alive", self.keep_alive))
        while self.undo:
            setattr(*self.undo.pop())
        if fault := flow.request.headers.get("x-fault"):
            self.inject(*fault.split(":"))

    def inject(self, module, dotted, first):
        *path, name = dotted.split(".")
        owner = reduce(getattr, path, import_module(f"toolmend.{module}"))
        original, calls = getattr(owner, name), itertools.count(1)

        def faulty(*arguments, **named):
            if next(calls) >= int(first):
                raise ZeroDivisionError("injected")
            return original(*arguments, **named)

        self.undo.append((owner, name, vars(owner).get(name, original)))
        setattr(owner, name, faulty)


addons = [Rig(), *ours]
