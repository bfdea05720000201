"""`toolmend report`."""

import codecs
import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from pathlib import Path

import click

from toolmend import jsonio
from toolmend.cli.options import load_mender, rule_options
from toolmend.jsonio import Json
from toolmend.mend.mender import Mender
from toolmend.proxy.recordings.paths import SUFFIXES, YAML_SUFFIXES, UnreadableFlows, format_of, may_hold_flows
from toolmend.report import printable
from toolmend.tally import Counts, Tally, failures_in, is_report

_REPORT_SUFFIXES = (".jsonl", ".ndjson")
_NUMBERS = ["EXCHANGES", "REPAIRS", "CALLS", "VALID BEFORE", "VALID AFTER"]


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
    tables = Tables()
    reader = _Reader(cache(lambda: load_mender(rules, provider)))
    for path in paths:
        for each in reader.reports(path):
            tables.add(each)
    click.echo(json.dumps(tables.to_json(failures), indent=2) if as_json else tables.to_text(failures))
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
        files = self._in_folder(path) if path.is_dir() else [path]
        for file in files:
            if file.resolve() not in self._seen:
                self._seen.add(file.resolve())
                yield from self._in_file(file)

    def _in_folder(self, folder: Path) -> list[Path]:
        suffixes = (*SUFFIXES, *_REPORT_SUFFIXES)
        files = sorted(each for each in folder.rglob("*") if may_hold_flows(each) or _is_report_file(each))
        if not files:
            self.problems.append(f"{folder}: holds no file of flows or reports ({', '.join(suffixes)})")
        return files

    def _in_file(self, file: Path) -> Iterator[Json]:
        try:
            with file.open("rb") as stream:
                if _holds_flows(file, stream.peek()):
                    yield from self._in_flows(file)
                    return
                damaged = []
                for number, line in enumerate(stream, 1):
                    found = jsonio.parsed(line.removeprefix(codecs.BOM_UTF8))
                    if is_report(found):
                        yield found
                    elif line.strip():
                        damaged.append(number)
            if damaged:
                more = f", nor are {len(damaged) - 1} later lines" if len(damaged) > 1 else ""
                self.problems.append(f"{file}: line {damaged[0]} is not a report{more}")
        except OSError as error:
            self.problems.append(f"{file}: {error.strerror}")

    def _in_flows(self, file: Path) -> Iterator[Json]:
        from toolmend.proxy.exchange import mend_again
        from toolmend.proxy.recordings.files import FlowFile
        from toolmend.proxy.recordings.recording import REPORT_KEY, UnknownRecording

        try:
            read = FlowFile.read(file)
        except UnreadableFlows as error:
            self.problems.append(str(error))
            return
        if read.damage:
            self.problems.append(read.damage)
        for number, flow in enumerate(read.http_flows, 1):
            saved = flow.metadata.get(REPORT_KEY)
            if is_report(saved):
                yield flow.metadata[REPORT_KEY]
            elif saved is not None:
                self.problems.append(f"{file}: the report of flow {number} is damaged")
            else:
                try:
                    made = mend_again(flow, self._mender())
                except UnknownRecording as error:
                    self.problems.append(f"{file}: flow {number}: {error}")
                    continue
                if made:
                    yield made.to_json() | {"observed": True}


def _is_report_file(file: Path) -> bool:
    return file.suffix.lower() in _REPORT_SUFFIXES and not file.is_dir()


def _holds_flows(file: Path, start: bytes) -> bool:
    """Also if it is too damaged to show its format."""
    return bool(format_of(start) or re.match(rb"\d+:", start)) or file.suffix.lower() in (".har", *YAML_SUFFIXES)


class Tables:
    """Many reports in a few tables, for people or as JSON."""

    def __init__(self) -> None:
        self.tally = Tally()
        self._failures: Counter[tuple[str, str, str, str]] = Counter()

    def add(self, report: Json) -> None:
        self.tally.add(report)
        self._failures.update((report["provider"], report.get("model", ""), *each) for each in failures_in(report))

    def to_json(self, most_failures: int = 10) -> Json:
        return {
            "total": _plain(self.tally.total()),
            "models": [
                {
                    "provider": provider,
                    "model": model or None,
                    **_plain(group.counts),
                    "rules": {rule: _plain(counts) for rule, counts in _by_repairs(group.rules)},
                    "failures": dict(group.failures.most_common()),
                }
                for (provider, model), group in sorted(self.tally.groups.items())
            ],
            "commonest_failures": [
                {"count": count, "provider": provider, "model": model or None, "kind": kind, "message": message}
                for (provider, model, kind, message), count in self._failures.most_common(most_failures)
            ],
        }

    def to_text(self, most_failures: int = 10) -> str:
        total = self.tally.total()
        if not self.tally.groups:
            return "No exchanges."
        rows = [["PROVIDER", "MODEL", "RULE", *_NUMBERS]]
        for (provider, model), group in sorted(self.tally.groups.items()):
            rows.append([provider, model, "(all)", *_cells(group.counts)])
            rows += [[" ", " ", rule, *_cells(counts)] for rule, counts in _by_repairs(group.rules)]
        parts = [aligned([*rows, ["total", " ", " ", *_cells(total)]], numeric=range(3, 8))]
        failures = [[str(count), *key] for key, count in self._failures.most_common(most_failures)]
        if failures:
            parts.append(aligned([["COUNT", "PROVIDER", "MODEL", "KIND", "FAILURE"], *failures], numeric=[0]))
        notes = [f"Exchanges: {total.mended} with repairs, {total.failed} with errors."]
        if total.observed:
            notes.append(f"Only observed: {total.observed}. Their repairs are what toolmend would have done.")
        unrated = total.calls - total.rated_calls
        if unrated:
            notes.append(f"Calls left out of the shares, as their reports are too old to rate them: {unrated}.")
        return "\n\n".join([*parts, "\n".join(notes)])


def _by_repairs(rules: dict[str, Counts]) -> list[tuple[str, Counts]]:
    names = sorted(rules, key=lambda name: (-rules[name].repairs, name))
    return [(name, rules[name]) for name in names]


def _plain(counts: Counts) -> Json:
    known = bool(counts.rated_calls or not counts.calls)
    return {
        "exchanges": counts.exchanges,
        "observed_exchanges": counts.observed,
        "mended_exchanges": counts.mended,
        "failed_exchanges": counts.failed,
        "repairs": counts.repairs,
        "calls": counts.calls,
        "rated_calls": counts.rated_calls,
        "calls_valid_before": counts.valid_before if known else None,
        "calls_valid_after": counts.valid_after if known else None,
        "share_valid_before": counts.share(counts.valid_before),
        "share_valid_after": counts.share(counts.valid_after),
    }


def _cells(counts: Counts) -> list[str]:
    shares = [_percent(counts.share(valid)) for valid in (counts.valid_before, counts.valid_after)]
    return [str(counts.exchanges), str(counts.repairs), str(counts.calls), *shares]


def _percent(share: float | None) -> str:
    """Only none is 0%, and only all is 100%."""
    if share is None:
        return ""
    if share not in (0, 1):
        share = min(max(share, 0.001), 0.999)
    return f"{share:.1%}"


def aligned(rows: list[list[str]], numeric: Sequence[int]) -> str:
    cells = [[printable(cell) or "-" for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return "\n".join(
        "  ".join((cell.rjust if at in numeric else cell.ljust)(widths[at]) for at, cell in enumerate(row)).rstrip()
        for row in cells
    )
