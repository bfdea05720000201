"""What holds as the proxy starts. Its time is left to a benchmark."""

import subprocess
import sys
from pathlib import Path

import pytest
from mitmproxy.addons.proxyserver import Proxyserver
from mitmproxy.test import taddons

from toolmend.proxy.addon import Toolmend

ON_DEMAND = {
    "jsonschema",
    "prometheus_client",
    "toolmend.bridge.translation",
    "toolmend.proxy.recordings.compare",
    "toolmend.cli",
}


def test_what_few_proxies_need_is_not_imported_at_the_start():
    program = "import sys, addon, toolmend; toolmend.Mender(); print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True, check=True)
    assert "toolmend.proxy.addon" in loaded.stdout.split()
    assert ON_DEMAND & set(loaded.stdout.split()) == set()


@pytest.mark.parametrize(("given", "timeout"), [({}, 3600), ({"tcp_timeout": 5}, 5)])
def test_defaults_are_changed_before_the_first_client_can_connect(given, timeout):
    addon = Toolmend()
    with taddons.context(Proxyserver()) as context:
        context.options.update(**given)
        context.master.addons.add(addon)
        addon.configure(set())  # mitmproxy listens from now on, and calls `running` only later.
        assert (context.options.connection_strategy, context.options.tcp_timeout) == ("lazy", timeout)
