"""Find the first mistake of every rule file in a folder. Loading the rules stops at the first of all."""

import shutil
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from toolmend.mend.examples import failing_examples
from toolmend.rules.loader import load_rules
from toolmend.rules.source import RuleError


def other_mistakes(folder: Path, first: RuleError) -> list[RuleError]:
    """Those besides `first`. The rules are loaded from a copy, from which each bad file is removed in turn."""
    if not first.file.is_relative_to(folder):
        return []
    with TemporaryDirectory() as name:
        copy = Path(name)
        for pattern in ("*.[yY]*[lL]", "*/*.[yY]*[lL]"):
            for file in folder.glob(pattern):
                if file != first.file:
                    _copy(file, copy / file.relative_to(folder))
        found = _mistakes(copy, {first.file.stem})
        return [RuleError(folder / each.file.relative_to(copy), each.line, each.cause) for each in found]


def _copy(file: Path, to: Path) -> None:
    to.parent.mkdir(exist_ok=True)
    with suppress(OSError):  # It is named once the others have been mended.
        shutil.copyfile(file, to)


def _mistakes(copy: Path, removed: set[str]) -> list[RuleError]:
    found: list[RuleError] = []
    while True:
        try:
            return found + [each for each in failing_examples(load_rules(copy)) if each.file.is_relative_to(copy)]
        except RuleError as error:
            if not error.file.is_relative_to(copy) or not error.file.is_file():
                return found
            if not _only_lacks(error, removed):
                found.append(error)
            removed.add(error.file.stem)
            error.file.unlink()


def _only_lacks(error: RuleError, removed: set[str]) -> bool:
    """It is no mistake to refer to a file that is missing only from the copy."""
    kinds = ("provider", "dialect", "family")
    return error.cause.startswith(tuple(f"unknown {kind} '{name}'" for kind in kinds for name in removed))
