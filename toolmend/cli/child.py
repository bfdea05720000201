"""Run a program as if nothing stood between it and its caller: the same signals, job control and exit status."""

import errno
import os
import resource
import signal
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from typing import NoReturn

_FROM_KEYS = {signal.SIGINT, signal.SIGQUIT}
_PASSED_ON = {*_FROM_KEYS, signal.SIGHUP, signal.SIGTERM, signal.SIGUSR1, signal.SIGUSR2, signal.SIGALRM}
_AWAITED = {*_PASSED_ON, signal.SIGCHLD}
_SENT_BY_THE_KERNEL = 0x80


@contextmanager
def signals_held() -> Iterator[Iterable[int]]:
    """Keep signals for `run_child`, in this thread and those that it starts. Gives the mask that was in force."""
    handler = signal.signal(signal.SIGCHLD, lambda *_: None)  # An ignored signal cannot be waited for.
    mask = signal.pthread_sigmask(signal.SIG_BLOCK, _AWAITED)
    try:
        yield mask
    finally:
        _drop_pending()
        signal.pthread_sigmask(signal.SIG_SETMASK, mask)
        signal.signal(signal.SIGCHLD, handler)


def run_child(command: Sequence[str], environment: Mapping[str, str], mask: Iterable[int]) -> int:
    """Give the exit status, or minus the signal that ended it. Raises OSError if it cannot be started."""
    for early in signal.sigpending() & _PASSED_ON:
        if signal.getsignal(early) != signal.SIG_IGN:
            return -int(early)
    child = _spawn(command, environment, mask)
    while True:
        number, typed = _next_signal()
        if number != signal.SIGCHLD:
            if not typed:
                with suppress(PermissionError):
                    os.kill(child, number)
            continue
        changed, status = os.waitpid(child, os.WNOHANG | os.WUNTRACED)
        if changed and not os.WIFSTOPPED(status):
            return os.waitstatus_to_exitcode(status)
        if changed and _in_foreground():
            # A full-screen program stops itself on Ctrl-Z, and the shell must see the whole job stop.
            os.killpg(0, signal.SIGTSTP)


def is_attended() -> bool:
    """Whether someone reads our messages, and can press Ctrl-C."""
    return sys.stderr.isatty() and _in_foreground()


def wait_for_interrupt() -> None:
    """Within `signals_held`, once the program has ended."""
    _drop_pending()
    signal.sigwait(_PASSED_ON)


def _drop_pending() -> None:
    """They were meant for a program that has ended."""
    while signal.sigpending() & _AWAITED:
        signal.sigwait(_AWAITED)


def exit_as(status: int) -> NoReturn:
    """End as the program did. A shell stops its script after a death by Ctrl-C, but not after status 130."""
    if status < 0:
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        with suppress(OSError):  # SIGKILL has no handler to reset.
            signal.signal(-status, signal.SIG_DFL)
        signal.raise_signal(-status)
    sys.exit(status if status >= 0 else 128 - status)


def _spawn(command: Sequence[str], environment: Mapping[str, str], mask: Iterable[int]) -> int:
    ignored_by_python = [signal.SIGPIPE, signal.SIGXFSZ]  # A program would inherit that.
    try:
        return os.posix_spawnp(command[0], list(command), environment, setsigmask=mask, setsigdef=ignored_by_python)
    except OSError as error:
        if error.errno != errno.ENOEXEC:
            raise
    return _spawn(["/bin/sh", "-c", 'exec "$0" "$@"', *command], environment, mask)  # A script with no #! line.


def _next_signal() -> tuple[int, bool]:
    """The signal, and whether it was typed. The terminal gives those to the program too, and twice often means quit."""
    if sys.platform == "linux":
        info = signal.sigwaitinfo(_AWAITED)
        return info.si_signo, info.si_signo in _FROM_KEYS and info.si_code == _SENT_BY_THE_KERNEL
    number = signal.sigwait(_AWAITED)
    return number, number in _FROM_KEYS and _in_foreground()


def _in_foreground() -> bool:
    try:
        with open("/dev/tty", "rb", buffering=0) as terminal:
            return os.tcgetpgrp(terminal.fileno()) == os.getpgrp()
    except OSError:
        return False
