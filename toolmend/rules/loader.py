"""All the rule files together: the shipped ones, and a user's folder over them."""

import os
import re
import time
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from functools import cache, cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from toolmend.cache import Cache
from toolmend.calls import make_id
from toolmend.rules.dialect import Dialect, build_overriding, taught
from toolmend.rules.errors import KnownErrors, check_entries
from toolmend.rules.family import BY_MODEL
from toolmend.rules.match import Signs
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError, Source, Steps, suggestion
from toolmend.rules.validate import SHIPPED, FileKind, validate

FALLBACK = "generic"
GRACE_SECONDS = 2.0
_HOST_BYTES = 512 << 10
_SUBFOLDERS: dict[FileKind, str] = {"provider": "", "family": "families", "dialect": "dialects", "errors": "errors"}
_STARTED_NS = time.time_ns()


class FileStamp(NamedTuple):
    file: str
    modified_ns: int = 0
    changed_ns: int = 0
    size: int = 0


type Stamp = tuple[FileStamp, ...]


@dataclass(frozen=True, eq=False)
class RuleBook:
    """`providers` come in the order in which their hosts are tried: the user's first."""

    providers: Mapping[str, Provider]
    dialects: Mapping[str, Dialect]
    known_errors: KnownErrors
    _by_host: Cache = field(default_factory=lambda: Cache(_HOST_BYTES), init=False, repr=False)

    def provider(self, name: str) -> Provider:
        if name not in self.providers:
            raise ValueError(f"unknown provider '{name}'{suggestion(name, self.providers)}")
        return self.providers[name]

    @cached_property
    def with_signs(self) -> list[Provider]:
        """Those that can be known at any address."""
        return [each for each in self.providers.values() if each.signs != Signs()]

    def for_host(self, host: str) -> Provider:
        known: Provider | None = self._by_host.get(host)
        if known:
            return known
        name = _plain_host(host)
        matching = (each for each in self.providers.values() if any(fnmatchcase(name, glob) for glob in each.hosts))
        return self._by_host.put(host, next(matching, self.providers[FALLBACK]), len(host))


class _Dialects(Mapping[str, Dialect]):
    """Their names are known at once. The files are read when the first dialect is needed."""

    def __init__(self, folders: list[Path]) -> None:
        self._folders = [root for root in folders if _files(root / _SUBFOLDERS["dialect"])]
        self._names = sorted({Path(file).stem for root in folders for file in _files(root / _SUBFOLDERS["dialect"])})

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)

    def __contains__(self, name: object) -> bool:
        return name in self._names

    def __getitem__(self, name: str) -> Dialect:
        return self._built[name]

    @cached_property
    def _built(self) -> dict[str, Dialect]:
        files = (file for root in self._folders for file in _files(root / _SUBFOLDERS["dialect"]))
        return _built_dialects(tuple(self._folders), tuple(map(_stamp, files)))


@lru_cache(maxsize=4)
def _built_dialects(folders: tuple[Path, ...], stamps: Stamp) -> dict[str, Dialect]:
    """Rule books share them until a file changes, so that a program can afford a client for each test."""
    return {name: build_overriding(name, stack) for name, stack in _stacks([*folders], "dialect").items()}


def load_rules(folder: Path | str | None = None) -> RuleBook:
    """The shipped rules, with the files in `folder` added and overriding by name. Raises RuleError."""
    folders = [SHIPPED]
    if folder is not None:
        own = Path(folder).expanduser()
        if not own.is_dir():
            raise RuleError(own, None, "is not a folder")
        if own.samefile(SHIPPED):
            validate_shipped()
        else:
            folders.append(own)
    try:
        return _build(folders)
    except (LookupError, TypeError, AttributeError, ValueError):
        validate_shipped()  # If one was edited by hand, this names the mistake.
        raise


def validate_shipped() -> None:
    """Raises RuleError. Start-up leaves this to the tests and to `toolmend check`, as it takes longer than the rest."""
    for kind, subfolder in _SUBFOLDERS.items():
        for file in _files(SHIPPED / subfolder):
            _validated(_stamp(file), kind)
    _check(_stacks([SHIPPED], "provider"), _topmost([SHIPPED], "family"), _Dialects([SHIPPED]), everything=True)


@cache
def shipped_translated(provider: str) -> Mapping[str, dict[str, Any]]:
    """The `upstream.translated` of a shipped file, whether or not a user's file replaces it."""
    source = _read(SHIPPED / f"{provider}.yaml", "provider")
    return dict(source.data.get("upstream", {}).get("translated", {}))


def _build(folders: list[Path]) -> RuleBook:
    dialects = _Dialects(folders)
    files = _stacks(folders, "provider")
    family_files = _topmost(folders, "family")
    _check(files, family_files, dialects, everything=not _all_trusted(folders, "dialect"))
    known_errors = _known_errors(folders)
    families = {source.file.stem: source.data for source in family_files}
    providers: dict[str, Provider] = {}
    for name in files:
        layers = _extends_chain(name, files)
        match = _match(files[name])
        hosts = tuple(map(_plain_host, match.pop("hosts", ())))
        providers[name] = Provider(
            name, hosts, layers, dialects.values(), providers, known_errors, families, Signs(**match)
        )
    return RuleBook(providers, dialects, known_errors)


def _check(
    files: Mapping[str, list[Source]], families: list[Source], dialects: Mapping[str, Dialect], *, everything: bool
) -> None:
    """Check what files say of each other. Short of `everything`, no dialect is read for a trusted file's sake."""
    if everything:
        for dialect in dialects.values():
            _check_names(dialect.source, ["bodies"], dialect.source.data["bodies"], dialects)
    for source in [*(stack[-1] for stack in files.values()), *families]:
        _check_family(source, [BY_MODEL, *(each.file.stem for each in families)])
        _check_provider(source, dialects)
        _check_tools_like(source, files)
        if everything or not _is_trusted(source.file):
            for steps, layer in _layers(source):
                _check_prompt(source, [*steps, "request"], layer.get("request", {}), dialects)


def _known_errors(folders: list[Path]) -> KnownErrors:
    """Files that are not trusted are read now, so that a mistake in one is named at once."""
    if _all_trusted(folders, "errors"):
        return KnownErrors(lambda: _topmost([SHIPPED], "errors"))
    sources = _topmost(folders, "errors")
    return KnownErrors(lambda: sources)


def _topmost(folders: list[Path], kind: FileKind) -> list[Source]:
    return [stack[-1] for stack in _stacks(folders, kind).values()]


def _all_trusted(folders: list[Path], kind: FileKind) -> bool:
    return all(_is_trusted(Path(file)) for root in folders for file in _files(root / _SUBFOLDERS[kind]))


def oversights(folder: Path | str) -> list[RuleError]:
    """What loads without complaint, but hardly does what was meant."""
    own = Path(folder).expanduser()
    shipped = {Path(file).stem for file in _files(SHIPPED)}
    found = [
        RuleError(file, None, "is not read, as its name does not end in .yaml or .yml")
        for file in sorted(file for subfolder in _SUBFOLDERS.values() for file in (own / subfolder).glob("*"))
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
    return tuple(_stamp(file) for each in _SUBFOLDERS.values() for file in _files(f"{folder}{os.sep}{each}"))


def is_being_replaced(before: Stamp, now: Stamp) -> bool:
    """Whether a file has only just gone. Many editors save by renaming the old file, and then writing the new one."""
    gone = {each.file for each in before} - {each.file for each in now}
    return any(abs(time.time() - _folder_changed(Path(file))) < GRACE_SECONDS for file in gone)


def _folder_changed(file: Path) -> float:
    """When a name last came or went in the nearest folder above the file that is still there."""
    for folder in file.parents:
        with suppress(OSError):
            return folder.stat().st_mtime
    return 0


def _stamp(file: str) -> FileStamp:
    try:
        status = os.stat(file)
    except OSError:
        return FileStamp(file)
    return FileStamp(file, status.st_mtime_ns, status.st_ctime_ns, status.st_size)


def _files(folder: Path | str) -> list[str]:
    try:
        names = os.listdir(folder)
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise RuleError(Path(folder), None, f"cannot be read: {error.strerror}") from None
    start = os.path.join(folder, "")
    return [start + name for name in sorted(names) if name.lower().endswith((".yaml", ".yml")) and name[0] != "."]


def _is_trusted(file: Path) -> bool:
    """A shipped file is taken on trust, unless it has changed since this program started."""
    stamped = _stamp(str(file))
    shipped = any(file.parent == SHIPPED / subfolder for subfolder in _SUBFOLDERS.values())
    return shipped and max(stamped.modified_ns, stamped.changed_ns) < _STARTED_NS


def _read(file: Path, kind: FileKind) -> Source:
    stamped = _stamp(str(file))
    if _is_trusted(file):
        return _trusted(stamped)
    return _validated(stamped, kind)


@lru_cache(maxsize=512)
def _trusted(stamped: FileStamp) -> Source:
    return Source.read_trusted(Path(stamped.file))


@lru_cache(maxsize=512)
def _validated(stamped: FileStamp, kind: FileKind) -> Source:
    source = Source.read(Path(stamped.file))
    validate(source, kind)
    if kind == "errors":
        check_entries(source)
        for at, entry in enumerate(source.data.get("errors", ())):
            _check_repair(source, ["errors", at, "history"], entry.get("history"))
        for at, entry in enumerate(source.data.get("places", ())):
            for number, repair in enumerate(entry["try"]):
                _check_repair(source, ["places", at, "try", number, "history"], repair.get("history"))
    return source


def _stacks(folders: list[Path], kind: FileKind) -> dict[str, list[Source]]:
    """The files by name, each over those it overrides. The last folder's names come first."""
    stacks: dict[str, list[Source]] = {}
    for root in reversed(folders):
        folder = root / _SUBFOLDERS[kind]
        for file in map(Path, _files(folder)):
            stack = stacks.setdefault(file.stem, [])
            if stack and stack[0].file.parent == folder:
                raise RuleError(file, None, f"has the same name as {stack[0].file.name}; remove one")
            stack.insert(0, _read(file, kind))
    return stacks


def _extends_chain(name: str, files: dict[str, list[Source]]) -> tuple[dict[str, Any], ...]:
    """The contents of a provider's file and of those that it extends, the base first."""
    chain = [files[name][-1]]
    while "extends" in chain[0].data:
        source = chain[0]
        parent = source.data["extends"]
        # A file that extends its own name builds on the one that it overrides.
        candidates = [each for each in files.get(parent, ()) if each is not source]
        if parent not in files:
            raise source.error(["extends"], f"unknown provider '{parent}'{suggestion(parent, files)}")
        if not candidates or candidates[-1] in chain:
            raise source.error(["extends"], f"extending '{parent}' leads back to this file")
        chain.insert(0, candidates[-1])
    return tuple(each.data for each in chain)


def _match(stack: list[Source]) -> dict[str, tuple[Any, ...]]:
    """What a file does not list, it keeps from the file that it overrides."""
    return {key: tuple(each) for source in stack for key, each in source.data.get("match", {}).items()}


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
    for at, pattern in enumerate(source.data.get("match", {}).get("replies", ())):
        try:
            re.compile(pattern.encode())
        except re.error as error:
            raise source.error(["match", "replies", at], f"this is not a regular expression: {error}") from None
    for steps, layer in _layers(source):
        for where, names in _lists([*steps, "response", "dialects"], layer.get("response", {}).get("dialects")):
            _check_names(source, where, names, dialects)
        for where, entries in _lists([*steps, "request", "history"], layer.get("request", {}).get("history")):
            for at, entry in enumerate(entries):
                _check_repair(source, [*where, at], entry)


def _check_family(source: Source, known: list[str]) -> None:
    for steps, layer in _layers(source):
        name = layer.get("family")
        if name and name not in known:
            raise source.error([*steps, "family"], f"unknown family '{name}'{suggestion(name, known)}")


def _check_tools_like(source: Source, files: Mapping[str, list[Source]]) -> None:
    for steps, layer in _layers(source):
        name = layer.get("request", {}).get("tools_like")
        if name and name not in files:
            raise source.error([*steps, "request", "tools_like"], f"unknown provider '{name}'{suggestion(name, files)}")


def _check_prompt(source: Source, steps: Steps, request: dict[str, Any], dialects: Mapping[str, Dialect]) -> None:
    if "prompt_dialect" in request or request.get("tools") == "prompt":
        try:
            taught(request.get("prompt_dialect", ""), dialects.values())
        except ValueError as error:
            key = "prompt_dialect" if "prompt_dialect" in request else "tools"
            raise source.error([*steps, key], str(error)) from None


def _check_repair(source: Source, steps: Steps, repair: Any) -> None:
    if not isinstance(repair, dict) or "id_pattern" not in repair:
        return
    pattern = repair["id_pattern"]
    try:
        if not all(re.fullmatch(pattern, make_id(seed)) for seed in range(8)):
            raise source.error(steps, "'id_pattern' must allow the ids that replace others: nine letters and digits")
    except re.error as error:
        raise source.error(steps, f"'id_pattern' is not a regular expression: {error}") from None


def _check_names(source: Source, steps: Steps, names: list[Any], dialects: Mapping[str, Dialect]) -> None:
    for at, name in enumerate(names):
        if isinstance(name, str) and name not in dialects:
            raise source.error([*steps, at], f"unknown dialect '{name}'{suggestion(name, dialects)}")
