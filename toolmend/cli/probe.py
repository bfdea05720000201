"""`toolmend probe`."""

import json
import logging
import os
import sys
from copy import deepcopy
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import urlsplit

import click

from toolmend import jsonio
from toolmend.cli.options import BadInput, load_mender, rule_options, second_request_options
from toolmend.cli.report import aligned
from toolmend.jsonio import Json
from toolmend.mend.mender import Mender
from toolmend.report import printable
from toolmend.rules.source import RuleError

if TYPE_CHECKING:
    from toolmend.probe.tasks import TaskSet
    from toolmend.probe.trial import Score, Trial

_MOST_ERRORS_SHOWN = 3


def base_url(text: str) -> str:
    parts = urlsplit(text)
    if parts.scheme not in ("http", "https") or not parts.hostname or parts.query or parts.username:
        raise ValueError("it must look like http://localhost:11434/v1, with no query and no user name")
    url = text.rstrip("/")
    if not parts.path.strip("/"):
        return f"{url}/v1"
    return url.removesuffix("/chat/completions")


def setting(text: str) -> tuple[str, object]:
    name, equals, written = text.partition("=")
    if not name or not equals:
        raise ValueError("it must look like temperature=0")
    try:
        return name, jsonio.loads(written)
    except ValueError:
        return name, written


@click.command()
@click.argument("url", type=base_url)
@click.option("--model", required=True, metavar="NAME", help="The model to ask for.")
@click.option("--key-env", metavar="VARIABLE", help="The environment variable that holds the API key.")
@click.option("--tasks", "file", type=click.Path(dir_okay=False, path_type=Path), help="A YAML file of your own tasks.")
@click.option(
    "--set",
    "settings",
    type=setting,
    multiple=True,
    metavar="NAME=VALUE",
    help="Add this to every request, such as temperature=0. Repeatable.",
)
@rule_options
@second_request_options
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of a table.")
def probe(
    url: str,
    model: str,
    key_env: str | None,
    file: Path | None,
    settings: tuple[tuple[str, object], ...],
    rules: Path | None,
    provider: str | None,
    retries: str | None,
    refit: str | None,
    as_json: bool,
) -> None:
    """Measure an endpoint's tool calls, with and without toolmend.

    URL is the base URL of a Chat Completions server. The tools are pretend ones, and none is run.
    """
    import httpx2

    from toolmend.probe.trial import Endpoint, Repairing, Trial

    tasks = _tasks(file)
    mender = load_mender(rules, provider)
    endpoint = Endpoint(url, model, _key(key_env), dict(settings))
    repairing = Repairing(mender, int(retries) if retries else None, refit != "false")
    most = sum(task.most_requests for task in tasks.tasks)
    plan = f"{len(tasks.tasks)} tasks, run twice: at most {2 * most} requests, and those that toolmend sends again."
    click.echo(plan, err=True)
    logging.getLogger("toolmend").addHandler(logging.NullHandler())  # Log lines would break the progress bar.
    with httpx2.Client() as network:
        trials = [Trial(endpoint, tasks, network), Trial(endpoint, tasks, network, repairing)]
        (direct, mended), stop = _run(tasks, trials)
    if not direct.right:
        raise BadInput(stop)
    outcome = _outcome(tasks, direct, mended)
    outcome["learned"] = _learned(mender, url, model)
    outcome["stopped"] = stop or None
    click.echo(json.dumps(outcome, indent=2) if as_json else _for_people(outcome))
    if stop:
        raise click.ClickException(f"stopped after {len(direct.right)} of {len(tasks.tasks)} tasks: {stop}")
    if not direct.answered and not mended.answered:
        raise click.ClickException("no request succeeded")


def _run(tasks: "TaskSet", trials: list["Trial"]) -> tuple[list["Score"], str]:
    """The scores of the tasks that went both ways, and why the run stopped early, if it did."""
    from toolmend.probe.trial import ProbeError

    scores = [deepcopy(trial.score) for trial in trials]
    try:
        with click.progressbar(tasks.tasks, show_pos=True, file=sys.stderr) as bar:
            for task in bar:
                for trial in trials:
                    trial.put(task)
                scores = [deepcopy(trial.score) for trial in trials]
    except ProbeError as error:
        return scores, printable(str(error))
    except KeyboardInterrupt:
        return scores, "it was interrupted"
    return scores, ""


def _tasks(file: Path | None) -> "TaskSet":
    from toolmend.probe.tasks import BUILT_IN, TaskSet

    try:
        return TaskSet(file or BUILT_IN)
    except RuleError as error:
        raise BadInput(printable(str(error))) from None


def _key(variable: str | None) -> str:
    if not variable:
        return ""
    key = os.environ.get(variable, "").strip()
    if not key or not (key.isascii() and key.isprintable()):
        # The name is not repeated, as it may be the key itself.
        raise BadInput("--key-env must name an environment variable that holds the key, and that one holds none")
    return key


def _outcome(tasks: "TaskSet", direct: "Score", mended: "Score") -> Json:
    results = list(zip(tasks.tasks[: len(direct.right)], direct.right, mended.right, strict=True))
    return {
        "tasks": len(results),
        "direct": _plain(direct),
        "toolmend": _plain(mended),
        "gained": [task.ask for task, before, after in results if after and not before],
        "lost": [task.ask for task, before, after in results if before and not after],
    }


def _learned(mender: Mender, url: str, model: str) -> Json | None:
    """The rule file that would spare the endpoint's refusals."""
    learned = mender.learned(f"{url}/chat/completions", model)
    if not learned:
        return None
    file = mender.rule_file(f"{url}/chat/completions", model)
    return {"file": file.name, "lines": learned.file_lines(file, model)}


def _plain(score: "Score") -> Json:
    counted = {"right": sum(score.right), "errors": dict(score.errors), "repairs": dict(score.repairs)}
    return asdict(score) | counted


def _for_people(outcome: Json) -> str:
    rows = [["", "VALID CALLS", "RIGHT TASKS", "REQUESTS", "TOKENS IN", "TOKENS OUT"]]
    notes = [f"toolmend gained {len(outcome['gained'])} tasks and lost {len(outcome['lost'])}."]
    notes += [f"Lost: {printable(ask)}" for ask in outcome["lost"]]
    for way in ("direct", "toolmend"):
        score = outcome[way]
        shares = [f"{score['valid_calls']}/{score['calls']}", f"{score['right']}/{outcome['tasks']}"]
        rows.append(
            [way, *shares, *(str(score[key]) for key in ("upstream_requests", "input_tokens", "output_tokens"))]
        )
        errors = list(score["errors"].items())[:_MOST_ERRORS_SHOWN]
        notes += [f"{way}, {count} times: {printable(error)}" for error, count in errors]
    repairs = ", ".join(f"{rule} {count}" for rule, count in outcome["toolmend"]["repairs"].items())
    notes.append(f"Repairs, by the requests that had them: {repairs or 'none'}")
    learned = outcome["learned"]
    if learned:
        notes += ["", f"The endpoint refused requests at first. To keep what helped, put this in {learned['file']}:"]
        notes += map(printable, learned["lines"])
    return "\n".join([aligned(rows, range(1, len(rows[0]))), "", *notes])
