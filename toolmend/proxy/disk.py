"""Write files so that nothing is lost, on a disk that may fill up, after a crash, or beside another process."""

import errno
import logging
import os
import stat
import sys
import tempfile
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import IO

from toolmend.report import printable

logger = logging.getLogger(__name__)

PRIVATE = 0o600


def log_failure(file: object, error: OSError) -> None:
    """Once for each file and cause."""
    log_once(
        f"cannot write to {file}: {error.strerror or error}; traffic goes on, and what cannot be written is left out"
    )


def forget_failures() -> None:
    """The next failure is logged, even if it has been before."""
    log_once.cache_clear()


@lru_cache(maxsize=256)
def log_once(message: str) -> None:
    logger.error("toolmend: %s", printable(message))


def open_to_append(file: Path) -> IO[bytes]:
    """A new file is private. Raises OSError."""
    return open(file, "ab", opener=lambda name, flags: os.open(name, flags, PRIVATE))


def append(file: Path, data: bytes) -> None:
    """All of it or nothing. Raises OSError."""
    with open_to_append(file) as stream:
        write_whole(stream.fileno(), data)


def lock(stream: IO[bytes]) -> None:
    """Until it is closed. Raises OSError if another process has the lock. Without locks, nothing is refused."""
    if sys.platform == "win32":
        return
    import fcntl

    try:
        fcntl.flock(stream, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if isinstance(error, BlockingIOError):
            raise OSError(errno.EBUSY, "another process is recording to it") from None


def make_private(stream: IO[bytes]) -> None:
    """Only a file that was just created or emptied: not a device, nor one that is appended to."""
    with suppress(OSError):
        status = os.fstat(stream.fileno())
        if stat.S_ISREG(status.st_mode) and not status.st_size:
            os.chmod(stream.name, PRIVATE)


def write_whole(descriptor: int, data: bytes) -> None:
    written = 0
    try:
        while written < len(data):
            written += os.write(descriptor, memoryview(data)[written:])
    except OSError:
        if written:
            with suppress(OSError):  # A pipe cannot take anything back.
                os.ftruncate(descriptor, os.lseek(descriptor, -written, os.SEEK_CUR))
        raise


def end_last_line(file: Path) -> None:
    """Else a line that was cut off would spoil the next one."""
    if file.is_file():
        with suppress(OSError), file.open("rb") as stream:  # An empty file has no last byte to seek.
            stream.seek(-1, os.SEEK_END)
            if stream.read(1) != b"\n":
                append(file, b"\n")


def replace_file(file: Path, data: bytes) -> None:
    """In one step, with a private one. Raises OSError, also if a recorder would go on writing to the old one."""
    with suppress(FileNotFoundError), file.open("rb") as old:
        lock(old)
    descriptor, name = tempfile.mkstemp(dir=file.parent, prefix=".toolmend-", suffix=".new")
    draft = Path(name)
    try:
        with open(descriptor, "wb") as stream:
            stream.write(data)
            stream.flush()
            os.fsync(descriptor)
        draft.replace(file)
    finally:
        draft.unlink(missing_ok=True)
