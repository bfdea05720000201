import gc
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.upstream import Upstream
from toolmend.proxy.launch import process

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ADDON = str(Path(__file__).parents[1] / "addon.py")


def pytest_collection_finish():
    """The SDKs and the tests' parameters are many objects, which each full collection would walk through."""
    gc.freeze()


@dataclass
class Proxy:
    url: str
    folder: Path

    @property
    def log(self):
        return (self.folder / "log").read_text()


def started(stack, folder, arguments, script=ADDON):
    arguments = ["--set", f"confdir={folder}", *map(str, arguments)]
    return Proxy(stack.enter_context(process.background(arguments, folder / "log", script)), folder)


@pytest.fixture(scope="session")
def upstream():
    with Upstream() as server:
        yield server


def reverse(upstream):
    """A Host header picks the provider, and nothing leaves loopback."""
    return ["--mode", f"reverse:{upstream.url}", "--set", "keep_host_header=true"]


@pytest.fixture(scope="session")
def proxy(upstream, tmp_path_factory):
    """A real `mitmdump -s addon.py` in front of the upstream."""
    with ExitStack() as stack:
        running = started(stack, tmp_path_factory.mktemp("proxy"), reverse(upstream))
        yield running
        assert "Traceback" not in running.log
        assert "a fault in toolmend" not in running.log


@pytest.fixture
def start_proxy(upstream, tmp_path_factory):
    """Starts a mitmdump of the test's own. `start_proxy.stop()` ends all that were started."""
    with ExitStack() as stack:

        def start(*arguments, regular=False, script=ADDON):
            mode = [] if regular else reverse(upstream)
            return started(stack, tmp_path_factory.mktemp("proxy"), [*mode, *arguments], script)

        start.stop = stack.close
        yield start
