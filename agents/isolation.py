"""Network namespaces in which only loopback is up."""

import fcntl
import os
import shutil
import socket
import struct
import subprocess

_SIOCGIFFLAGS = 0x8913
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 1
_IFREQ = struct.Struct("16sH22x")
_NEEDED = "The suite runs agents only inside a network namespace"


def prefix() -> list[str]:
    """The words that put a command in a new namespace. Raises RuntimeError if this system cannot make one."""
    unshare = shutil.which("unshare")
    if not unshare:
        raise RuntimeError(f"{_NEEDED}, which takes Linux and the unshare command of util-linux.")
    words = [unshare, "-n" if os.geteuid() == 0 else "-rn"]
    probe = subprocess.run([*words, "true"], capture_output=True, text=True)
    if probe.returncode:
        raise RuntimeError(f"{_NEEDED}, and this system refused to make one: {probe.stderr.strip()}")
    return words


def raise_loopback() -> None:
    """Raises RuntimeError if any interface is up already, since the namespace is then not a new one."""
    with socket.socket() as handle:
        for _, name in socket.if_nameindex():
            _, flags = _IFREQ.unpack(fcntl.ioctl(handle, _SIOCGIFFLAGS, _IFREQ.pack(name.encode(), 0)))
            if flags & _IFF_UP:
                raise RuntimeError(f"{_NEEDED} of their own, and {name} is up in this one.")
        fcntl.ioctl(handle, _SIOCSIFFLAGS, _IFREQ.pack(b"lo", _IFF_UP))
