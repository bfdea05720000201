"""Which user's process is at the other end of a TCP connection on this machine. Only Linux tells."""

import os
import socket
import struct
import sys
from ipaddress import ip_address
from typing import NamedTuple

from mitmproxy.connection import Address

# See sock_diag(7). It finds one socket at once, where /proc/net/tcp would list them all.
_NETLINK_SOCK_DIAG = 4
_SOCK_DIAG_BY_FAMILY = 20
_NLM_F_REQUEST = 1
_TCP_LISTEN = 10
_ANY = 0xFFFFFFFF
_HEADER = struct.Struct("=IHH8x")  # Length, type and flags.
_ANSWER = struct.Struct("=xB62xII")  # Of inet_diag_msg: state, uid and inode.


class _Socket(NamedTuple):
    state: int
    uid: int
    inode: int


def is_another_users(peer: Address, own: Address) -> bool:
    """Whether the client at `peer` is neither this user's nor root's. False where the system cannot tell."""
    if not _find(own, peer):
        return False  # Not even our own port is known.
    client = _find(peer, own)
    # A socket that its process has closed has no inode, and shows as root's.
    if not client or not client.inode or client.state == _TCP_LISTEN:
        return True
    return client.uid not in (0, os.geteuid())


def _find(local: Address, remote: Address) -> _Socket | None:
    """The socket with these ends or, failing that, one that listens at `local`."""
    if sys.platform != "linux":
        return None
    source = ip_address(local[0].removeprefix("::ffff:"))
    destination = ip_address(remote[0].removeprefix("::ffff:"))
    family = socket.AF_INET if source.version == 4 else socket.AF_INET6
    question = (
        struct.pack("=BBxxI", family, socket.IPPROTO_TCP, _ANY)
        + struct.pack("!HH16s16s", local[1], remote[1], source.packed, destination.packed)
        + struct.pack("=III", 0, _ANY, _ANY)  # Any interface, and no cookie.
    )
    header = _HEADER.pack(_HEADER.size + len(question), _SOCK_DIAG_BY_FAMILY, _NLM_F_REQUEST)
    try:
        with socket.socket(socket.AF_NETLINK, socket.SOCK_DGRAM, _NETLINK_SOCK_DIAG) as kernel:
            kernel.send(header + question)
            answer = kernel.recv(8192)
    except OSError:
        return None
    if _HEADER.unpack_from(answer)[1] != _SOCK_DIAG_BY_FAMILY:
        return None
    return _Socket(*_ANSWER.unpack_from(answer, _HEADER.size))
