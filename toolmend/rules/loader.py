"""All the rule files together: the shipped ones, and a user's folder over them."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal

from toolmend.calls import make_id
from toolmend.rules.dialect import Dialect, build_overriding, taught
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError, Source, Steps, suggestion
from toolmend.rules.validate import SHIPPED, validate

FALLBACK = "generic"
GRACE_SECONDS = 2.0
_MOST_HOSTS = 1024

type Stamp = tuple[tuple[str, int, int, int], ...]


@dataclass(frozen=True, eq=False)
class RuleBook:
    """`providers` come in the order in which their hosts are tried: the user's first."""

    providers: Mapping[str, Provider]
    dialects: Mapping[str, Dialect]
    _by_host: dict[str, Provider] = field(default_factory=dict, init=False, repr=False)

    def provider(self, name: str) -> Provider:
        if name not in self.providers:
            raise ValueError(f"unknown provider '{name}'{suggestion(name, self.providers)}")
        return self.providers[name]

    def for_host(self, host: str) -> Provider:
        if host not in self._by_host:
            if len(self._by_host) >= _MOST_HOSTS:
                self._by_host.clear()
            name = _plain_host(host)
            matching = (each for each in self.providers.values() if any(fnmatchcase(name, glob) for glob in each.hosts))
            self._by_host[host] = next(matching, self.providers[FALLBACK])
        return self._by_host[host]


def load_rules(folder: Path | str | None = None) -> RuleBook:
    """The shipped rules, with the files in `folder` added and overriding by name. Raises RuleError."""
    folders = [SHIPPED]
    if folder is not None:
        own = Path(folder).expanduser()
        if not own.is_dir():
            raise RuleError(own, None, "is not a folder")
        folders += [] if own.samefile(SHIPPED) else [own]
    dialect_files = _stacks([each / "dialects" for each in folders], "dialect")
    dialects = {name: build_overriding(name, stack) for name, stack in sorted(dialect_files.items())}
    for dialect in dialects.values():
        _check_names(dialect.source, ["bodies"], dialect.source.data["bodies"], dialects)
    files = _stacks(folders, "provider")
    for stack in files.values():
        _check_provider(stack[-1], dialects)
        _check_likenesses(stack[-1], files)
    providers: dict[str, Provider] = {}
    providers |= {name: _provider(name, files, tuple(dialects.values()), providers) for name in files}
    return RuleBook(providers, dialects)


def oversights(folder: Path | str) -> list[RuleError]:
    """What loads without complaint, but hardly does what was meant."""
    own, shipped = Path(folder).expanduser(), {Path(file).stem for file in _files(SHIPPED)}
    found = [
        RuleError(file, None, "is not read, as its name does not end in .yaml or .yml")
        for file in sorted([*own.glob("*"), *own.glob("dialects/*")])
        if file.name.lower().endswith((".yaml.txt", ".yml.txt"))
    ]
    return found + [
        RuleError(file, None, f"does not override '{file.stem.lower()}', as its name is in another letter case")
        for file in map(Path, _files(own))
        if file.stem not in shipped and file.stem.lower() in shipped
    ]


def _plain_host(host: str) -> str:
    """One spelling of a host name or pattern: lower case, no final dot, and ASCII as it goes over the wire."""
    host = host.lower().rstrip(".")
    try:
        return host if host.isascii() else host.encode("idna").decode()
    except UnicodeError:
        return host


def stamp(folder: Path) -> Stamp:
    """A value that changes whenever a rule file in `folder` does."""
    return tuple(map(_stamp, _files(folder) + _files(f"{folder}{os.sep}dialects")))


def is_being_replaced(before: Stamp, now: Stamp) -> bool:
    """Whether a file has only just gone. Many editors save by renaming the old file, and then writing the new one."""
    gone = {file for file, *_ in before} - {file for file, *_ in now}
    return any(abs(time.time() - _folder_changed(Path(file))) < GRACE_SECONDS for file in gone)


def _folder_changed(file: Path) -> float:
    """When a name last came or went in the nearest folder above the file that is still there."""
    for folder in file.parents:
        with suppress(OSError):
            return folder.stat().st_mtime
    return 0


def _stamp(file: str) -> tuple[str, int, int, int]:
    try:
        status = os.stat(file)
    except OSError:
        return file, 0, 0, 0
    return file, status.st_mtime_ns, status.st_ctime_ns, status.st_size


def _files(folder: Path | str) -> list[str]:
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise RuleError(Path(folder), None, f"cannot be read: {error.strerror}") from None
    start = os.path.join(folder, "")
    return [start + name for name in sorted(names) if name.lower().endswith((".yaml", ".yml")) and name[0] != "."]


@lru_cache(maxsize=512)
def _read(stamped: tuple[str, int, int, int], kind: Literal["provider", "dialect"]) -> Source:
    source = Source.read(Path(stamped[0]))
    validate(source, kind)
    return source


def _stacks(folders: list[Path], kind: Literal["provider", "dialect"]) -> dict[str, list[Source]]:
    """The files by name, each over those it overrides. The last folder's names come first."""
    stacks: dict[str, list[Source]] = {}
    for folder in reversed(folders):
        for file in map(Path, _files(folder)):
            stack = stacks.setdefault(file.stem, [])
            if stack and stack[0].file.parent == folder:
                raise RuleError(file, None, f"has the same name as {stack[0].file.name}; remove one")
            stack.insert(0, _read(_stamp(str(file)), kind))
    return stacks


def _provider(
    name: str, files: dict[str, list[Source]], dialects: tuple[Dialect, ...], others: Mapping[str, Provider]
) -> Provider:
    chain = [files[name][-1]]
    while parent := chain[0].data.get("extends"):
        source = chain[0]
        # A file that extends its own name builds on the one that it overrides.
        candidates = [each for each in files.get(parent, ()) if each is not source]
        if parent not in files:
            raise source.error(["extends"], f"unknown provider '{parent}'{suggestion(parent, files)}")
        if not candidates or candidates[-1] in chain:
            raise source.error(["extends"], f"extending '{parent}' leads back to this file")
        chain.insert(0, candidates[-1])
    hosts: list[str] = next((each.data["match"]["hosts"] for each in reversed(files[name]) if "match" in each.data), [])
    layers = tuple(each.data for each in chain)
    return Provider(name, tuple(map(_plain_host, hosts)), layers, dialects, others=others)


def _layers(source: Source) -> Iterator[tuple[Steps, dict[str, Any]]]:
    yield [], source.data
    yield from ((["models", glob], layer) for glob, layer in source.data.get("models", {}).items())


def _lists(steps: Steps, value: Any) -> list[tuple[Steps, list[Any]]]:
    """The lists in a setting that is a list, or `with` and `without`."""
    if isinstance(value, dict):
        return [([*steps, key], each) for key, each in value.items()]
    return [(steps, value)] if isinstance(value, list) else []


def _check_provider(source: Source, dialects: Mapping[str, Dialect]) -> None:
    for at, host in enumerate(source.data.get("match", {}).get("hosts", ())):
        if "/" in host or host.count(":") == 1 or host != host.strip():
            raise source.error(["match", "hosts", at], f"'{host}' must be a host name, with no scheme, port or path")
    for steps, layer in _layers(source):
        _check_prompt(source, [*steps, "request"], layer.get("request", {}), dialects)
        for where, names in _lists([*steps, "response", "dialects"], layer.get("response", {}).get("dialects")):
            _check_names(source, where, names, dialects)
        for where, entries in _lists([*steps, "request", "history"], layer.get("request", {}).get("history")):
            for at, entry in enumerate(entries):
                if isinstance(entry, dict) and "id_pattern" in entry:
                    _check_id_pattern(source, [*where, at], entry["id_pattern"])


def _check_likenesses(source: Source, files: Mapping[str, list[Source]]) -> None:
    for steps, layer in _layers(source):
        if (name := layer.get("request", {}).get("tools_like")) and name not in files:
            raise source.error([*steps, "request", "tools_like"], f"unknown provider '{name}'{suggestion(name, files)}")


def _check_prompt(source: Source, steps: Steps, request: dict[str, Any], dialects: Mapping[str, Dialect]) -> None:
    if "prompt_dialect" in request or request.get("tools") == "prompt":
        try:
            taught(request.get("prompt_dialect", ""), dialects.values())
        except ValueError as error:
            key = "prompt_dialect" if "prompt_dialect" in request else "tools"
            raise source.error([*steps, key], str(error)) from None


def _check_id_pattern(source: Source, steps: Steps, pattern: str) -> None:
    try:
        if not all(re.fullmatch(pattern, make_id(seed)) for seed in range(8)):
            raise source.error(steps, "'id_pattern' must allow the ids that replace others: nine letters and digits")
    except re.error as error:
        raise source.error(steps, f"'id_pattern' is not a regular expression: {error}") from None


def _check_names(source: Source, steps: Steps, names: list[Any], dialects: Mapping[str, Dialect]) -> None:
    for at, name in enumerate(names):
        if isinstance(name, str) and name not in dialects:
            raise source.error([*steps, at], f"unknown dialect '{name}'{suggestion(name, dialects)}")
