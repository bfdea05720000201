"""Tool loops with a real model and the openai SDK, with and without toolmend. See docs/guides/prompt.md."""

import json
import re
import tempfile
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import click
import openai
from mitmproxy import http
from mitmproxy.io import read_flows_from_paths

from toolmend import Mender
from toolmend.jsonio import Json
from toolmend.proxy.flows.recording import Recording
from toolmend.proxy.launch import process

DATA = json.loads(Path(__file__).with_name("real_model_tasks.json").read_text(encoding="utf-8"))
TOOLS = [{"type": "function", "function": each} for each in DATA["tools"]]
MOST_TOKENS = 80
MOST_REPLIES = 3
FIRST = "First call right"
ALL = "All calls right"
COMPLETED = "Loop completed"
NO_CALL = "Right with no call"

# From a request to the message of its reply.
type Ask = Callable[[Json], Json]


@dataclass
class Outcome:
    """The calls that the client was given, and the text of the reply or the error that ended the loop."""

    calls: list[Json] = field(default_factory=list)
    answer: str = ""
    error: str = ""


def asking(url: str) -> Ask:
    client = openai.OpenAI(base_url=f"{url}/v1", api_key="none", max_retries=0, timeout=1800)
    return lambda request: client.chat.completions.create(**request).choices[0].message.to_dict()


def recorded_replies(file: Path) -> dict[str, Json]:
    """What the server answered through toolmend, by the messages that it was sent."""
    replies = {}
    for flow in read_flows_from_paths([str(file)]):
        if isinstance(flow, http.HTTPFlow) and flow.response and (recording := Recording.of(flow)):
            body = b"".join(recording.reply) if recording.reply else flow.response.content
            replies[json.dumps(flow.request.json()["messages"])] = json.loads(body or b"{}")
    return replies


def with_own_parser(ask: Ask, known: dict[str, Json]) -> Ask:
    """A client that sends the prompts of toolmend, and finds the calls with a regular expression and `json`."""
    mender = Mender(provider="prompt")

    def parsing(request: Json) -> Json:
        exchange = mender.exchange("/v1/chat/completions", json.dumps(request).encode())
        assert exchange
        prompted = json.loads(exchange.request)
        choices = known.get(json.dumps(prompted["messages"]), {}).get("choices")
        text = (choices[0]["message"] if choices else ask(prompted)).get("content") or ""
        calls: list[Json] = []
        for written in re.findall(r"<tool_call>(.*?)</tool_call>", text, re.DOTALL):
            with suppress(ValueError, KeyError, TypeError):
                call = json.loads(written)
                function = {"name": call["name"], "arguments": json.dumps(call["arguments"])}
                calls.append({"id": f"c{len(request['messages'])}-{len(calls)}", "function": function})
        return {"role": "assistant", "content": None if calls else text, "tool_calls": calls}

    return parsing


def loop(ask: Ask, model: str, task: Json) -> Outcome:
    outcome = Outcome()
    messages = [{"role": "user", "content": task["ask"]}]
    request = {"model": model, "messages": messages, "tools": TOOLS, "temperature": 0, "max_tokens": MOST_TOKENS}
    for _ in range(MOST_REPLIES):
        try:
            reply = ask(request)
            messages.append(reply)
        except openai.APIStatusError as error:
            outcome.error = error.message
            break
        if not reply.get("tool_calls"):
            outcome.answer = reply.get("content") or ""
            break
        for made in reply["tool_calls"]:
            call = {"name": made["function"]["name"], "arguments": made["function"]["arguments"]}
            with suppress(ValueError):
                call["arguments"] = json.loads(call["arguments"])
            result = next((each["result"] for each in task["calls"] if _key(each) == _key(call)), "Not found.")
            outcome.calls.append(call)
            messages.append({"role": "tool", "tool_call_id": made["id"], "content": result})
    return outcome


def scores(task: Json, outcome: Outcome) -> list[str]:
    """The columns in which the outcome counts."""
    made = list(map(_key, outcome.calls))
    expected = list(map(_key, task["calls"]))
    right = Counter(made) == Counter(expected)
    answered = right and all(re.search(each, outcome.answer.replace(",", ""), re.I) for each in task["answer"])
    if not expected:
        return [NO_CALL] * answered
    return [FIRST] * (made[:1] == expected[:1]) + [ALL] * right + [COMPLETED] * answered


def row(way: str, ask: Ask, model: str, tasks: list[Json]) -> str:
    """Run the tasks, with a line for each on stderr."""
    counts: Counter[str] = Counter()
    for task in tasks:
        outcome = loop(ask, model, task)
        scored = scores(task, outcome)
        counts.update(scored)
        click.echo(json.dumps({"way": way, "ask": task["ask"], **vars(outcome), "scores": scored}), err=True)
    needing = sum(bool(task["calls"]) for task in tasks)
    totals = {FIRST: needing, ALL: needing, COMPLETED: needing, NO_CALL: len(tasks) - needing}
    return f"| {way} | " + " | ".join(f"{counts[column]}/{total}" for column, total in totals.items()) + " |"


def _key(call: Json) -> str:
    """Equal for calls that differ only in the order of their keys, or as 2 does from 2.0."""
    return json.dumps(json.loads(json.dumps([call["name"], call["arguments"]]), parse_int=float), sort_keys=True)


@click.command()
@click.argument("server")
@click.option("--model", default="smollm2-1.7b-instruct", show_default=True)
@click.option("--record", type=click.Path(dir_okay=False, path_type=Path), help="Save the flows through toolmend.")
@click.option("--tuning", is_flag=True, help="Run the tasks that are kept for trying out wordings.")
def main(server: str, model: str, record: Path | None, tuning: bool) -> None:
    """SERVER is the address of a Chat Completions server, without /v1."""
    tasks = DATA["tuning" if tuning else "tasks"]
    click.echo(f"| Way | {FIRST} | {ALL} | {COMPLETED} | {NO_CALL} |\n{'| --- ' * 5}|")
    click.echo(row("Without toolmend", asking(server), model, tasks))
    with tempfile.TemporaryDirectory() as folder:
        flows = record or Path(folder, "flows.mitm")
        settings = ["toolmend_provider=prompt", f"save_stream_file={flows}", f"confdir={folder}"]
        arguments = [f"--mode=reverse:{server}", *(f"--set={each}" for each in settings)]
        with process.background(arguments, Path(folder, "log")) as proxy:
            click.echo(row("Through toolmend", asking(proxy), model, tasks))
        parsing = with_own_parser(asking(server), recorded_replies(flows))
        click.echo(row("Its prompts, the client's own parser", parsing, model, tasks))


if __name__ == "__main__":
    main()
