"""The command: ./run python -m agents.frameworks [NAME...]"""

import click

from agents.frameworks import next_day
from agents.frameworks.catalog import FRAMEWORKS
from agents.frameworks.install import install, version
from agents.runner import Runner, print_head, print_row
from agents.verdict import Verdict

_SCENES = [*FRAMEWORKS, next_day.NAME]
_COLUMNS = ("Scene", "Version", "Upstream", "With toolmend", "Without")
# Any other failure without toolmend would show a fault of the scene, not the need for a repair.
_UNMENDED = Verdict(False, "printed the call as text")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(_SCENES))
@click.option("--keep", is_flag=True, help="Keep the logs even if every scene passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named scenes, or all. Exits with 0 if each passes with toolmend, and no loop does without it."""
    runner = Runner("agents.frameworks.trial", install)
    print_head(_COLUMNS)
    results = [_scene(runner, name) for name in dict.fromkeys(names or _SCENES)]
    runner.exit(passed=all(results), keep_logs=keep)


def _scene(runner: Runner, name: str) -> bool:
    mended = runner.trial(name, "with")
    if name == next_day.NAME:
        print_row(f"`{name}`", version("langchain"), "A recording", str(mended), "")
        return mended.passed
    framework = FRAMEWORKS[name]
    bare = runner.trial(name, "without")
    print_row(f"`{name}`", version(framework.package), framework.protocol.title, str(mended), str(bare))
    return mended.passed and bare == _UNMENDED


if __name__ == "__main__":
    main()
