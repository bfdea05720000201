"""The long mode: python -m tests.fuzz"""

import re
import secrets
import time
import traceback
from itertools import count

import click

from tests.fuzz.targets import TARGETS, run

LONGEST_REPORT = 3000
CAUGHT_AT = re.compile(r"\w+\.py:\d+")  # How a report names an exception that it caught.


@click.command()
@click.argument("targets", nargs=-1, type=click.Choice(list(TARGETS)))
@click.option("--seconds", default=180.0, show_default=True, help="CPU time for each target; 0 runs one case.")
@click.option("--seed", type=int, help="The first case's seed. It is random unless given.")
def main(targets, seconds, seed):
    """Fuzz the TARGETS, or all. Exits with 1 if anything is found."""
    first = secrets.randbelow(10**9) if seed is None else seed
    finds = sum(fuzz(target, first, seconds) for target in targets or TARGETS)
    raise SystemExit(1 if finds else 0)


def fuzz(target, first, seconds):
    """Shows the first case that fails at each line of code, and returns how many failed."""
    until, places, failed = time.process_time() + seconds, set(), 0
    for seed in count(first):
        try:
            run(target, seed)
        except Exception as error:
            failed += 1
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (place := (frame.filename, frame.lineno, *CAUGHT_AT.findall(str(error)))) not in places:
                places.add(place)
                click.echo(f"python -m tests.fuzz {target} --seconds 0 --seed {seed}")
                click.echo("".join(traceback.format_exception(error, limit=-2))[:LONGEST_REPORT])
        if time.process_time() >= until:
            break
    click.echo(f"{target}: {seed - first + 1} cases from seed {first}, {failed} failed")
    return failed


if __name__ == "__main__":
    main()
