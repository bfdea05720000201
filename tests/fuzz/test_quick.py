"""The quick mode: the first seeds of every target."""

import pytest

from tests.fuzz.targets import TARGETS, run

CASES = {"work": 4, "framers": 1000, "frames": 500, "values": 500, "damaged-values": 2000}


@pytest.mark.parametrize("target", TARGETS)
def test_the_oracles_hold(target):
    for seed in range(CASES.get(target, 60)):
        try:
            run(target, seed)
        except Exception as error:
            error.add_note(f"Run it again with: python -m tests.fuzz {target} --seconds 0 --seed {seed}")
            raise
