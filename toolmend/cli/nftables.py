"""The nftables rules that send connections to the proxy. They live in a table of their own."""

from collections.abc import Iterable, Sequence

TABLE = "inet toolmend"
# Declaring the table first makes deleting it safe. nft runs a whole script as one transaction.
REMOVAL = f"table {TABLE}\ndelete table {TABLE}\n"


def ruleset(users: Sequence[int], interfaces: Sequence[str], ports: Sequence[int], proxy_port: int) -> str:
    """A script that replaces the table, for IPv4 and IPv6. QUIC is refused, so that clients fall back to TCP."""
    redirect = f"tcp dport {_set(ports)} redirect to :{proxy_port}"
    chains = []
    if users:
        whose = f"meta skuid {_set(users)}"
        chains.append(_chain("user", "nat hook output priority -100", f"{whose} {redirect}"))
        chains.append(_chain("user_quic", "filter hook output priority 0", f"{whose} {_refuse_quic(ports)}"))
    if interfaces:
        whose = "iifname " + _set(f'"{name}"' for name in interfaces)
        # The gateway's own services are left out: behind the proxy, they would take every client for a local one.
        passing = f"{whose} fib daddr type != local {redirect}"
        chains.append(_chain("gateway", "nat hook prerouting priority -100", passing))
        chains.append(_chain("gateway_quic", "filter hook forward priority 0", f"{whose} {_refuse_quic(ports)}"))
    return f"{REMOVAL}table {TABLE} {{\n{''.join(chains)}}}\n"


def _refuse_quic(ports: Sequence[int]) -> str:
    return f"udp dport {_set(ports)} reject"


def _chain(name: str, kind: str, rule: str) -> str:
    return f"  chain {name} {{\n    type {kind}\n    {rule}\n  }}\n"


def _set(members: Iterable[object]) -> str:
    return f"{{ {', '.join(dict.fromkeys(map(str, members)))} }}"
