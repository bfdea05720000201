"""`toolmend report`."""

import codecs
import json
import re
from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import click

from toolmend import jsonio
from toolmend.cli.options import load_mender, rule_options
from toolmend.cli.summary import Summary
from toolmend.jsonio import Json
from toolmend.mend.mender import Mender
from toolmend.report import printable

_REPORT_SUFFIXES = (".jsonl", ".ndjson")
_START_OF_FLOWS = re.compile(rb'\d+:|\s*\{\s*"log"\s*:')
_FIELDS = {"provider": str, "protocol": str, "errors": list, "warnings": list, "repairs": list}


@click.command()
@click.argument("paths", nargs=-1, required=True, type=click.Path(exists=True, path_type=Path))
@click.option("--json", "as_json", is_flag=True, help="Print JSON in place of tables.")
@click.option("--failures", default=10, type=click.IntRange(0), metavar="N", help="List N failures in place of 10.")
@rule_options
def report(paths: tuple[Path, ...], as_json: bool, failures: int, rules: Path | None, provider: str | None) -> None:
    """Summarise traffic by provider, model and rule.

    PATHS are flow files, HAR files, report files or folders of them. A flow that was saved without a report is run
    through the rules to get one. Damaged input is named and left out, and the exit status is then 2.
    """
    summary, reader = Summary(), _Reader(cache(lambda: load_mender(rules, provider)))
    for path in paths:
        for each in reader.reports(path):
            summary.add(each)
    click.echo(json.dumps(summary.to_json(failures), indent=2) if as_json else summary.table(failures))
    for problem in reader.problems:
        click.echo(f"Error: {printable(problem)}", err=True)
    if reader.problems:
        raise SystemExit(2)


class _Reader:
    def __init__(self, mender: Callable[[], Mender]) -> None:
        self.problems: list[str] = []
        self._mender = mender
        self._seen: set[Path] = set()

    def reports(self, path: Path) -> Iterator[Json]:
        for file in self._in_folder(path) if path.is_dir() else [path]:
            if file.resolve() not in self._seen:
                self._seen.add(file.resolve())
                yield from self._in_file(file)

    def _in_folder(self, folder: Path) -> list[Path]:
        from toolmend.proxy.flows.files import SUFFIXES

        suffixes = (*SUFFIXES, *_REPORT_SUFFIXES)
        files = sorted(each for each in folder.rglob("*") if each.suffix.lower() in suffixes and not each.is_dir())
        if not files:
            self.problems.append(f"{folder}: holds no file of flows or reports ({', '.join(suffixes)})")
        return files

    def _in_file(self, file: Path) -> Iterator[Json]:
        try:
            with file.open("rb") as stream:
                if file.suffix.lower() == ".har" or _START_OF_FLOWS.match(stream.peek().removeprefix(codecs.BOM_UTF8)):
                    yield from self._in_flows(file)
                    return
                damaged = []
                for number, line in enumerate(stream, 1):
                    if _is_report(found := jsonio.parsed(line.removeprefix(codecs.BOM_UTF8))):
                        yield found
                    elif line.strip():
                        damaged.append(number)
            if damaged:
                more = f", nor are {len(damaged) - 1} later lines" if damaged[1:] else ""
                self.problems.append(f"{file}: line {damaged[0]} is not a report{more}")
        except OSError as error:
            self.problems.append(f"{file}: {error.strerror}")

    def _in_flows(self, file: Path) -> Iterator[Json]:
        from toolmend.proxy.exchange import mend_again
        from toolmend.proxy.flows.files import FlowFile, UnreadableFlows
        from toolmend.proxy.flows.recording import REPORT_KEY

        try:
            read = FlowFile.read(file)
        except UnreadableFlows as error:
            self.problems.append(str(error))
            return
        if read.damage:
            self.problems.append(read.damage)
        for number, flow in enumerate(read.http_flows, 1):
            saved = flow.metadata.get(REPORT_KEY)
            if _is_report(saved):
                yield flow.metadata[REPORT_KEY]
            elif saved is not None:
                self.problems.append(f"{file}: the report of flow {number} is damaged")
            elif made := mend_again(flow, self._mender()):
                yield made.to_json() | {"observed": True}


def _is_report(value: Any) -> bool:
    """Whether it has all that a tally reads. The first release wrote no model and no counts of valid calls."""
    if not isinstance(value, dict) or not all(isinstance(value.get(key), kind) for key, kind in _FIELDS.items()):
        return False
    rated = ["valid_calls_before", "valid_calls_after"] if "valid_calls_after" in value else []
    counts = [value.get(key) for key in ("reply_tool_call_count", *rated)]
    rules = [each.get("rule") if isinstance(each, dict) else None for each in value["repairs"]]
    texts = [value.get("model", ""), *value["errors"], *value["warnings"], *rules]
    return all(type(each) is int and each >= 0 for each in counts) and all(isinstance(each, str) for each in texts)
