"""Which recordings answer a test, and which file it is recorded to."""

import hashlib
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from toolmend.proxy.recordings.paths import SUFFIXES, UnreadableFlows, flow_files

BY_TEST = "by-test"
_LONGEST_NAME = 100


@dataclass(frozen=True)
class ChosenFiles:
    """`files` answer the test. `own` is where it can be recorded, and is None if its mark names no single file."""

    files: list[Path]
    own: Path | None


def for_mark(paths: Sequence[Path]) -> ChosenFiles:
    """Raises UnreadableFlows."""
    if len(paths) == 1 and not paths[0].is_dir() and (paths[0].exists() or _is_a_file_name(paths[0])):
        return ChosenFiles([each for each in paths if each.exists()], paths[0])
    return ChosenFiles([file for path in paths for file in flow_files(path)], None)


def for_test(node_id: str, configured: Sequence[Path], default_folder: Path) -> ChosenFiles:
    """The test's own file, or else the configured recordings that are no other test's own."""
    folders = [path for path in configured if path.is_dir() or not (path.exists() or _is_a_file_name(path))]
    by_test = (folders or [default_folder])[0] / BY_TEST
    own = by_test / _own_name(node_id)
    if own.exists():
        return ChosenFiles([own], own)
    shared = []
    for path in filter(Path.exists, configured):
        with suppress(UnreadableFlows):  # Nothing has been recorded there yet.
            shared += [file for file in flow_files(path) if not file.is_relative_to(by_test)]
    return ChosenFiles(shared, own)


def _is_a_file_name(path: Path) -> bool:
    return path.suffix.lower() in SUFFIXES


def _own_name(node_id: str) -> Path:
    """pytest takes no path with brackets as an argument, so parameters follow a dash."""
    module, _, test = node_id.partition("::")
    function, _, parameters = test.partition("[")
    name = function.replace("::", ".")
    if parameters:
        name += f"-{parameters.removesuffix(']')}"
    folders = [_file_name(part) for part in module.removesuffix(".py").split("/")]
    return Path(*folders, f"{_file_name(name)}.yaml")


def _file_name(name: str) -> str:
    """A hash keeps apart the names that have to be changed, and parameters that differ only in letter case."""
    safe = re.sub(r"[^\w.-]|\A\.", "_", name, flags=re.ASCII)[:_LONGEST_NAME]
    parameters = name.partition("-")[2]
    if safe == name and parameters == parameters.lower():
        return name
    return f"{safe}-{hashlib.sha256(name.encode(errors='replace')).hexdigest()[:8]}"
