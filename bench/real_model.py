"""Tool loops with a real model and the openai SDK, with and without `tools: prompt`. See docs/prompt.md."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import click
import openai

from toolmend import Mender
from toolmend.jsonio import Json
from toolmend.proxy import launch

DATA = json.loads(Path(__file__).with_name("real_model_tasks.json").read_text(encoding="utf-8"))
TOOLS = [{"type": "function", "function": each} for each in DATA["tools"]]
MOST_TOKENS = 80
MOST_REPLIES = 3

type Ask = Callable[[list[Json]], Json]


@dataclass
class Outcome:
    """The calls that the client was given, and the text of the reply that ended the loop."""

    calls: list[Json] = field(default_factory=list)
    answer: str = ""


def asking(url: str, model: str, prepare: Callable[[Json], Json] = lambda request: request) -> Ask:
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0, timeout=1800)

    def ask(messages: list[Json]) -> Json:
        request = {"model": model, "messages": messages, "tools": TOOLS, "temperature": 0, "max_tokens": MOST_TOKENS}
        message: Json = client.chat.completions.create(**prepare(request)).choices[0].message.to_dict()
        return message

    return ask


def with_prompt(request: Json) -> Json:
    """The request as toolmend would send it."""
    exchange = Mender(provider="prompt").exchange("/v1/chat/completions", json.dumps(request).encode())
    assert exchange
    rewritten: Json = json.loads(exchange.request)
    return rewritten


def loop(ask: Ask, task: Json) -> Outcome:
    outcome, messages = Outcome(), [{"role": "user", "content": task["ask"]}]
    for _ in range(MOST_REPLIES):
        messages.append(reply := ask(messages))
        if not reply.get("tool_calls"):
            outcome.answer = reply.get("content") or ""
            break
        for made in reply["tool_calls"]:
            call = {"name": made["function"]["name"], "arguments": json.loads(made["function"]["arguments"])}
            result = next((each["result"] for each in task["calls"] if _key(each) == _key(call)), "Not found.")
            outcome.calls.append(call)
            messages.append({"role": "tool", "tool_call_id": made["id"], "content": result})
    return outcome


def scores(task: Json, outcome: Outcome) -> list[str]:
    """The columns in which the outcome counts."""
    right = _same(outcome.calls, task["calls"])
    answered = right and all(re.search(each, outcome.answer.replace(",", ""), re.I) for each in task["answer"])
    if not task["calls"]:
        return ["answered with no call"] * answered
    in_text = not outcome.calls and _same(_written_calls(outcome.answer), task["calls"])
    return ["right calls"] * right + ["loops completed"] * answered + ["right calls left as text"] * in_text


def _written_calls(text: str) -> list[Any]:
    """What a client could get for itself, with a regular expression and a JSON parser."""
    with suppress(ValueError):
        return [json.loads(each) for each in re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL)]
    return []


def _same(calls: list[Any], expected: list[Json]) -> bool:
    return Counter(map(_key, calls)) == Counter(map(_key, expected))


def _key(call: Any) -> str:
    """Equal for calls that differ only in the order of their keys, or as 2 does from 2.0."""
    if not isinstance(call, dict):
        return ""
    return json.dumps(
        json.loads(json.dumps([call.get("name"), call.get("arguments")]), parse_int=float), sort_keys=True
    )


@click.command()
@click.argument("server")
@click.option("--model", default="smollm2-1.7b-instruct", show_default=True)
@click.option("--record", type=click.Path(dir_okay=False), help="Save the flows that went through toolmend.")
@click.option("--tuning", is_flag=True, help="Run only toolmend, on the tasks that are kept for trying out wordings.")
def main(server: str, model: str, record: str | None, tuning: bool) -> None:
    """SERVER is the address of a Chat Completions server, without /v1."""
    tasks = DATA["tuning" if tuning else "tasks"]
    needing = sum(bool(task["calls"]) for task in tasks)
    arguments = ["--mode", f"reverse:{server}", "--set", "toolmend_provider=prompt"]
    arguments += ["--set", f"save_stream_file={record}"] if record else []
    with (
        tempfile.TemporaryDirectory() as folder,
        launch.background([*arguments, "--set", f"confdir={folder}"], Path(folder, "log")) as proxy,
    ):
        ways = {
            "through toolmend": asking(proxy, model),
            "prompt only": asking(server, model, with_prompt),
            "straight to the server": asking(server, model),
        }
        for way, ask in list(ways.items())[: 1 if tuning else None]:
            counts: Counter[str] = Counter()
            for task in tasks:
                outcome = loop(ask, task)
                counts.update(scored := scores(task, outcome))
                click.echo(json.dumps({"way": way, "ask": task["ask"], **vars(outcome), "scores": scored}), err=True)
            columns = ("right calls", "loops completed", "right calls left as text")
            summary = ", ".join(f"{column} {counts[column]}/{needing}" for column in columns)
            click.echo(
                f"{way}: {summary}, answered with no call {counts['answered with no call']}/{len(tasks) - needing}"
            )


if __name__ == "__main__":
    main()
