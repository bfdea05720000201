"""The command: ./run python -m agents.local [NAME...]"""

import click

from agents.local.install import install
from agents.local.trial import SCENES
from agents.runner import Runner, print_head, print_row


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*SCENES]))
@click.option("--keep", is_flag=True, help="Keep the logs even if every scene passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named scenes, or all. Exits with 0 if each passes, and none does with its feature off."""
    runner = Runner("agents.local.trial", install)
    print_head(("Scene", "With nothing configured", "With the feature off"))
    passed = True
    for name in dict.fromkeys(names or SCENES):
        mended, bare = (runner.trial(name, side) for side in ("with", "without"))
        print_row(f"`{name}`", str(mended), str(bare))
        passed &= mended.passed and not bare.passed
    runner.exit(passed=passed, keep_logs=keep)


if __name__ == "__main__":
    main()
