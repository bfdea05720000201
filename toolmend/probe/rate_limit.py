"""Wait out a rate limit, which a run of short tasks easily meets."""

from itertools import count
from time import sleep

import httpx2

_MOST_SECONDS = 300  # For one request. A longer wait means that a quota is used up.
_LONGEST_PAUSE = 60


def send_patiently(network: httpx2.Client, request: httpx2.Request) -> httpx2.Response:
    """The first reply that is no 429, or the last one when patience runs out."""
    left: float = _MOST_SECONDS
    refusals = count()
    while (response := network.send(request)).status_code == 429:
        pause = max(_asked_pause(response), min(2 ** next(refusals), _LONGEST_PAUSE))
        if pause > left:
            break
        left -= pause
        sleep(pause)
    return response


def _asked_pause(response: httpx2.Response) -> float:
    written = response.headers.get("retry-after", "")
    return float(written) if written.replace(".", "", 1).isdecimal() else 0
