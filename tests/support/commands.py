"""The `toolmend` command in a process of its own."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path

TOOLMEND = str(Path(sys.executable).with_name("toolmend"))
PATIENCE = 120


def environment(**more):
    """This process's, without the proxies that it may name."""
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    kept.pop("TOOLMEND_ACCESS_TOKEN", None)
    return kept | {name: str(value) for name, value in more.items()}


def toolmend(*arguments, inside=(), input="", **variables):
    command = [*inside, TOOLMEND, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**variables), input=input, capture_output=True, text=True, timeout=PATIENCE
    )


def wait_for(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(folder, *arguments, mitmdump=(), inside=(), **variables):
    """Gives the file of its standard error, which has the summary once the block has been left."""
    said, log = folder / "said", folder / "log"
    command = [*inside, TOOLMEND, "serve", *map(str, arguments), "--", "--set", f"confdir={folder}", *mitmdump]
    with (
        said.open("w") as errors,
        log.open("w") as output,
        subprocess.Popen(command, env=environment(**variables), stdout=output, stderr=errors) as process,
    ):
        try:
            wait_for(lambda: "toolmend: " in said.read_text() or process.poll() is not None)
            assert process.poll() is None, said.read_text() + log.read_text()
            yield said
        finally:
            process.terminate()
    assert "Traceback" not in said.read_text() + log.read_text()
