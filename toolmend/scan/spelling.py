"""Names apart from their letter case and word style: which are alike, and what a parameter's says of its value."""

import re
from collections.abc import Collection, Iterable

# A separator counts only between words: the sign of -1 and the point of 1.5 stay.
_SEPARATOR = re.compile(r"(?<=[^\W_])(?:(?<!\d)[-_.:/\s]+|[-_.:/\s]+(?!\d))(?=[^\W_])")
_JOINT = re.compile(r"[-_]")
_NAMESPACE_END = re.compile(r"__|::|[.:/]")

_PATH_WORDS = "path|file|filename|filepath|dir|directory|folder|cwd|workdir"
_COMMAND_WORDS = "command|cmd|commandline"
_VERBATIM_WORDS = f"{_PATH_WORDS}|{_COMMAND_WORDS}|pattern|regex|regexp|glob|args|argv"
_LAST_WORD = re.compile(r"[A-Z]?[a-z]+\Z|[A-Z]+\Z")
_PATH = re.compile(f"(?:{_PATH_WORDS})", re.IGNORECASE)
_COMMAND = re.compile(f"(?:{_COMMAND_WORDS})", re.IGNORECASE)
_VERBATIM = re.compile(f"(?:{_VERBATIM_WORDS})s?", re.IGNORECASE)


def folded(name: str) -> str:
    """The same for `read_file`, `readFile` and `Read-File`."""
    return _SEPARATOR.sub("", name.strip().replace("\\_", "_")).lower()


def without_namespaces(name: str, declared: Iterable[str]) -> set[str]:
    """`name`, folded, from after each of its namespaces."""
    endings = {name[each.end() :] for each in _NAMESPACE_END.finditer(name)}
    for joint in _JOINT.finditer(name):
        if _is_namespace(name[: joint.end()], name[joint.end() :], declared):
            endings.add(name[joint.end() :])
    return set(map(folded, endings))


def _is_namespace(start: str, rest: str, declared: Iterable[str]) -> bool:
    """One dash or underscore may as well join two words: `delete_user` is no `user`."""
    if folded(start[:-1]) == folded(rest):
        return True
    is_shared = sum(other.startswith(start) for other in declared) > 1
    has_own_style = not start.islower() and rest.islower()
    return bool(_JOINT.search(rest)) and (is_shared or has_own_style)


def aliases_of(folded_name: str, groups: Iterable[Collection[str]]) -> set[str]:
    """The folded names in every group that holds this one."""
    folded_groups = [set(map(folded, group)) for group in groups]
    return {each for group in folded_groups if folded_name in group for each in group}


def is_path(key: str) -> bool:
    return bool(_PATH.fullmatch(_last_word(key)))


def is_command(key: str) -> bool:
    return bool(_COMMAND.fullmatch(_last_word(key)))


def is_verbatim(key: str) -> bool:
    """Whether it holds a path, a pattern or a command: text in which a backslash is usual and a tab is not."""
    return bool(_VERBATIM.fullmatch(_last_word(key)))


def _last_word(key: str) -> str:
    word = _LAST_WORD.search(key[-32:])
    return word[0] if word else ""
