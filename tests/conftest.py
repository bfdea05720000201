import gc
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support.commands import environment, is_listening, wait_for
from tests.support.forked import forked
from tests.support.sites import Authority
from tests.support.upstream import Upstream
from toolmend.proxy.launch.process import reserved_port

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")

ADDON = str(Path(__file__).parents[1] / "addon.py")


def pytest_collection_finish():
    """The SDKs and the tests' parameters are many objects, which each full collection would walk through."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def no_public_roots(tmp_path_factory):
    """No test leaves loopback, and each new HTTP client would take 25 ms or more to load the system's certificates."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SSL_CERT_FILE", str(Authority(tmp_path_factory.mktemp("roots")).root))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_aws_credentials():
    """A signed request makes toolmend look for them, and no file, profile or metadata service may play a part."""
    with pytest.MonkeyPatch.context() as patch:
        for name in [each for each in os.environ if each.startswith("AWS_")]:
            patch.delenv(name)
        for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE", "BOTO_CONFIG"):
            patch.setenv(name, os.devnull)
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        yield


@dataclass
class Proxy:
    url: str
    folder: Path

    @property
    def log(self):
        return (self.folder / "log").read_text()


def started(stack, folder, arguments, script=ADDON):
    port, log = stack.enter_context(reserved_port()), folder / "log"
    command = ["mitmdump", "--listen-host", "127.0.0.1", "--listen-port", port, "--set", f"confdir={folder}"]
    command += ["-s", script] if script else []
    process = stack.enter_context(forked([*command, *arguments], environment(), log, log))
    wait_for(lambda: is_listening(port) or not process.is_alive())
    assert process.is_alive(), log.read_text()
    return Proxy(f"http://127.0.0.1:{port}", folder)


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
