"""Start-up is timed by a benchmark. This keeps the imports that would slow it from creeping back."""

import subprocess
import sys
from pathlib import Path

ON_DEMAND = {
    "jsonschema",
    "prometheus_client",
    "toolmend.bridge.translation",
    "toolmend.proxy.flows.compare",
    "toolmend.cli",
}


def test_what_few_proxies_need_is_not_imported_at_the_start():
    program = "import sys, addon, toolmend; toolmend.Mender(); print(*sys.modules)"
    root = Path(__file__).parents[2]
    loaded = subprocess.run([sys.executable, "-c", program], cwd=root, capture_output=True, text=True, check=True)
    assert "toolmend.proxy.addon" in loaded.stdout.split()
    assert ON_DEMAND & set(loaded.stdout.split()) == set()
