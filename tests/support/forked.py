"""`toolmend` and `mitmdump` in real processes, forked from one that has already imported them.

Importing mitmproxy takes most of a second, and the tests start about a hundred proxies.
"""

import multiprocessing
import os
import signal
import sys
from contextlib import contextmanager
from pkgutil import resolve_name

PATIENCE = 120
_PROGRAMS = {"toolmend": "toolmend.cli.main:main", "mitmdump": "mitmproxy.tools.main:mitmdump"}
_CONTEXT = multiprocessing.get_context("forkserver")
# Each process runs the main script again, which imports pytest.
_CONTEXT.set_forkserver_preload(
    [
        "pytest",
        "jsonschema",
        "mitmproxy.tools.main",
        "mitmproxy.tools.dump",
        "toolmend.cli.main",
        "toolmend.proxy.addon",
    ]
)


@contextmanager
def forked(command, env, stdout, stderr, stdin=os.devnull):
    """Gives a `multiprocessing.Process`, and ends it with SIGTERM after the block. The streams are paths."""
    for file in (stdout, stderr):
        file.write_bytes(b"")
    process = _CONTEXT.Process(target=_run, args=[[*map(str, command)], env, stdin, stdout, stderr])
    process.start()
    try:
        yield process
    finally:
        process.terminate()
        process.join(PATIENCE)
        process.kill()


def _run(command, env, stdin, stdout, stderr):
    os.environ.clear()
    os.environ.update(env)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for number, (file, mode) in enumerate([(stdin, "r"), (stdout, "a"), (stderr, "a")]):
        os.dup2(os.open(file, os.O_RDONLY if mode == "r" else os.O_WRONLY | os.O_APPEND), number)
        setattr(sys, ("stdin", "stdout", "stderr")[number], os.fdopen(number, mode, buffering=1, closefd=False))
    sys.argv = command
    sys.modules["__main__"].__package__ = None  # Or click would take the program's name from pytest.
    sys.exit(resolve_name(_PROGRAMS[command[0]])())
