"""Signals, job control and exit statuses, without the proxy."""

import os
import pty
import signal
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

from tests.support.commands import PATIENCE, wait_for

PARENT = """
import os, sys
from toolmend.cli.child import exit_as, run_child, signals_held
with signals_held() as mask:
    exec(os.environ.get("MEANWHILE", ""))
    status = run_child(sys.argv[1:], os.environ, mask)
exit_as(status)
"""
# Names each signal that it gets, until SIGTERM.
LISTENER = """
import signal, sys
awaited = {signal.SIGHUP, signal.SIGINT, signal.SIGQUIT, signal.SIGUSR1, signal.SIGUSR2, signal.SIGTERM}
signal.pthread_sigmask(signal.SIG_BLOCK, awaited)
print("ready", flush=True)
while (got := signal.sigwait(awaited)) != signal.SIGTERM:
    print(got.name, flush=True)
sys.exit(7)
"""


def wrapped(*command):
    return [sys.executable, "-c", PARENT, *command]


def run(*command, **options):
    return subprocess.run(wrapped(*command), capture_output=True, text=True, timeout=PATIENCE, **options)


@contextmanager
def in_a_terminal(command):
    """Gives the process, which leads the terminal, and the keyboard. Its output goes to a pipe."""
    keyboard, terminal = pty.openpty()
    take = "import fcntl, os, sys, termios; fcntl.ioctl(0, termios.TIOCSCTTY); os.execvp(sys.argv[1], sys.argv[1:])"
    with subprocess.Popen(
        [sys.executable, "-c", take, *command],
        stdin=terminal,
        stdout=subprocess.PIPE,
        stderr=terminal,
        text=True,
        start_new_session=True,
    ) as process:
        try:
            yield process, keyboard
        finally:
            process.terminate()
            os.close(keyboard)
            os.close(terminal)


def test_the_streams_and_the_status_are_the_commands():
    ended = run("sh", "-c", "cat; echo oops >&2; exit 42", input="typed")
    assert (ended.returncode, ended.stdout, ended.stderr) == (42, "typed", "oops\n")


@pytest.mark.parametrize("name", ["INT", "KILL", "PIPE"])
def test_death_by_a_signal_is_passed_on(name):
    ended = run("sh", "-c", f"kill -{name} $$; echo survived")
    assert (ended.returncode, ended.stdout, ended.stderr) == (-signal.Signals[f"SIG{name}"], "", "")


def test_a_signal_during_start_up_means_that_the_command_never_runs():
    ended = run("echo", "ran", env=os.environ | {"MEANWHILE": "os.kill(os.getpid(), 15)"})
    assert (ended.returncode, ended.stdout) == (-signal.SIGTERM, "")


def test_signals_reach_the_command_which_decides_when_to_end():
    with subprocess.Popen(
        wrapped(sys.executable, "-c", LISTENER), stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as process:
        assert process.stdout.readline() == "ready\n"
        for name in ("SIGHUP", "SIGINT", "SIGQUIT", "SIGUSR1", "SIGUSR2"):
            process.send_signal(signal.Signals[name])
            assert process.stdout.readline().strip() == name
        process.terminate()
    assert process.returncode == 7


def test_ctrl_c_reaches_the_command_once():
    with in_a_terminal(wrapped(sys.executable, "-c", LISTENER)) as (process, keyboard):
        assert process.stdout.readline() == "ready\n"
        process.send_signal(signal.SIGSTOP)  # Or a second SIGINT could merge with the first.
        wait_for(lambda: psutil.Process(process.pid).status() == psutil.STATUS_STOPPED)
        os.write(keyboard, b"\x03")
        assert process.stdout.readline() == "SIGINT\n"
        process.send_signal(signal.SIGCONT)
        process.terminate()
        assert (process.stdout.read(), process.wait()) == ("", 7)


def test_a_command_that_suspends_itself_gives_the_shell_back():
    job = '"$@"; echo stopped; fg >/dev/null; echo ended $?'
    with in_a_terminal(["bash", "-mc", job, "bash", *wrapped("sh", "-c", "kill -STOP $$; echo resumed; exit 5")]) as (
        process,
        _,
    ):
        assert process.communicate(timeout=PATIENCE)[0].split("\n") == ["stopped", "resumed", "ended 5", ""]
