"""The command: ./run python -m agents [NAME...]"""

import click

from agents.catalog import AGENTS
from agents.install import install, version
from agents.runner import Runner, print_head, print_row
from agents.scenes import SCENES

_COLUMNS = ("Agent", "Version", "Protocol", "Tool", "With the addon", "Without")
_SCENE_COLUMNS = ("Scene", "Protocol", "With everything on", "With one thing off")


@click.command()
@click.argument("names", nargs=-1, type=click.Choice([*AGENTS, *SCENES]))
@click.option("--keep", is_flag=True, help="Keep the logs even if every agent passes.")
def main(names: tuple[str, ...], keep: bool) -> None:
    """Run the named agents and scenes, or all. Exits with 0 if all pass, and no scene passes with a feature off."""
    runner = Runner("agents.trial", install)
    chosen = dict.fromkeys(names or [*AGENTS, *SCENES])
    passed = True
    if agents := [name for name in chosen if name in AGENTS]:
        passed &= _run_agents(runner, agents)
    if scenes := [name for name in chosen if name in SCENES]:
        passed &= _run_scenes(runner, scenes)
    runner.exit(passed=passed, keep_logs=keep)


def _run_agents(runner: Runner, names: list[str]) -> bool:
    passed = True
    print_head(_COLUMNS)
    for name in names:
        agent = AGENTS[name]
        mended, bare = (runner.trial(name, side) for side in ("with", "without"))
        print_row(f"`{name}`", version(agent.package), agent.way, f"`{agent.tool}`", str(mended), str(bare))
        passed &= mended.passed
    return passed


def _run_scenes(runner: Runner, names: list[str]) -> bool:
    passed = True
    print_head(_SCENE_COLUMNS)
    for name in names:
        scene = SCENES[name]
        mended = runner.trial(name, "with")
        controls = {switch: runner.trial(name, switch) for switch in scene.switches}
        remarks = "; ".join(f"`{switch}` {verdict}" for switch, verdict in controls.items())
        print_row(f"`{name}`", scene.agent.way, str(mended), remarks)
        passed &= mended.passed and not any(verdict.passed for verdict in controls.values())
    return passed


if __name__ == "__main__":
    main()
