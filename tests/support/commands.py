"""The commands `toolmend` and `mitmdump`, each in a process of its own."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.support.forked import PATIENCE, forked

TOOLMEND = str(Path(sys.executable).with_name("toolmend"))


def environment(**more):
    """This process's, without the proxies that it may name."""
    kept = {name: value for name, value in os.environ.items() if not name.lower().endswith("_proxy")}
    kept.pop("TOOLMEND_ACCESS_TOKEN", None)
    return kept | {name: str(value) for name, value in more.items()}


def toolmend(*arguments, inside=(), input="", **variables):
    """`inside` is a command that runs it, such as nsenter."""
    if not inside:
        return _completed(["toolmend", *arguments], input, variables)
    command = [*inside, TOOLMEND, *map(str, arguments)]
    return subprocess.run(
        command, env=environment(**variables), input=input, capture_output=True, text=True, timeout=PATIENCE
    )


def mitmdump(*arguments):
    """For arguments with which it ends by itself."""
    return _completed(["mitmdump", *arguments], "", {})


def _completed(command, input, variables):
    with TemporaryDirectory() as folder:
        stdin, stdout, stderr = (Path(folder, name) for name in ("stdin", "stdout", "stderr"))
        stdin.write_text(input)
        with forked(command, environment(**variables), stdout, stderr, stdin) as process:
            process.join(PATIENCE)
            assert not process.is_alive(), stderr.read_text()
        return subprocess.CompletedProcess(command, process.exitcode, stdout.read_text(), stderr.read_text())


def is_listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_for(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.02)


@contextmanager
def serving(folder, *arguments, mitmdump=(), inside=(), **variables):
    """Gives the file of its standard error, which has the summary once the block has been left."""
    said, log = folder / "said", folder / "log"
    arguments = ["serve", *map(str, arguments), "--", "--set", f"confdir={folder}", *mitmdump]
    env = environment(**variables)
    if inside:
        running = _spawned([*inside, TOOLMEND, *arguments], env, log, said)
    else:
        running = forked(["toolmend", *arguments], env, log, said)
    with running as process:
        has_ended = (lambda: process.poll() is not None) if inside else (lambda: not process.is_alive())
        wait_for(lambda: "toolmend: " in said.read_text() or has_ended())
        assert not has_ended(), said.read_text() + log.read_text()
        yield said
    assert "Traceback" not in said.read_text() + log.read_text()


@contextmanager
def _spawned(command, env, stdout, stderr):
    with (
        stdout.open("w") as output,
        stderr.open("w") as errors,
        subprocess.Popen(command, env=env, stdout=output, stderr=errors) as process,
    ):
        try:
            yield process
        finally:
            process.terminate()
