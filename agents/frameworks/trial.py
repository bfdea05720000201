"""One run of one scene. The suite starts this module inside a new network namespace."""

import json
import sys
from dataclasses import asdict
from pathlib import Path

from agents.frameworks import loop, next_day
from agents.frameworks.catalog import FRAMEWORKS
from agents.isolation import raise_loopback

if __name__ == "__main__":
    name, side, place = sys.argv[1:]
    raise_loopback()
    if name == next_day.NAME:
        verdict = next_day.record_and_replay(Path(place))
    else:
        verdict = loop.converse(FRAMEWORKS[name], Path(place), mended=side == "with")
    print(json.dumps(asdict(verdict)))
