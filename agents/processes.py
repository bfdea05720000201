"""Run a program that may start others, and leave none of them behind."""

import os
import signal
import subprocess
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO


def run_and_end_all(
    command: list[str], folder: Path, environment: dict[str, str], log: BinaryIO, seconds: float
) -> int | None:
    """The exit status, or None if the time ran out."""
    with subprocess.Popen(
        command, cwd=folder, env=environment, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True
    ) as process:
        try:
            return process.wait(seconds)
        except subprocess.TimeoutExpired:
            return None
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
