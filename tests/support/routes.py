"""Keep a test away from the servers that may really run on this machine."""

from toolmend.bridge.routes import Routes
from toolmend.rules.loader import load_rules


def keyless_at(url):
    """NAME=URL for each shipped upstream that /v1/models asks, with the name as the last part of its path."""
    return [f"{each.name}={url}/{each.name}" for each in Routes(load_rules()).upstreams if not each.needs_key]
