"""Where figures were measured, and their places in docs/dev/figures.md."""

import os
import platform
import re
from importlib.metadata import version
from pathlib import Path

import psutil

from bench.peers import FORGE, LITELLM

PAGE = Path(__file__).parents[1] / "docs" / "dev" / "figures.md"


def machine(*, peers: bool) -> str:
    cpu_info = Path("/proc/cpuinfo")
    model = re.search(r"^model name\s*: (.*)", cpu_info.read_text() if cpu_info.exists() else "", re.MULTILINE)
    programs = [f"{name} {version(name)}" for name in ("toolmend", "mitmproxy")]
    programs += [f"{each.package} {each.version}" for each in (LITELLM, FORGE) if peers]
    return (
        f"Measured on {os.cpu_count()} cores of {model[1] if model else platform.machine()} with "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, {platform.system()}, Python {platform.python_version()};\n"
        f"{', '.join(programs)}."
    )


def filled(page: str, section: str, content: str) -> str:
    """`page` with `content` between the section's two comments. Raises RuntimeError if they are missing."""
    opening = f"<!-- bench {section} -->\n"
    closing = f"<!-- end of {section} -->\n"
    before, _, rest = page.partition(opening)
    _, found, after = rest.partition(closing)
    if not found:
        raise RuntimeError(f"{PAGE.name} has no place for '{section}': it needs {opening!r} and {closing!r}")
    return f"{before}{opening}\n{content}\n\n{closing}{after}"
