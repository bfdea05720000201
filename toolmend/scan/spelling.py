"""Compare names apart from their letter case and word style."""

import re
from collections.abc import Collection, Iterable

# A separator counts only between words: the sign of -1 and the point of 1.5 stay.
_SEPARATOR = re.compile(r"(?<=[^\W_])(?:(?<!\d)[-_.:/\s]+|[-_.:/\s]+(?!\d))(?=[^\W_])")
_JOINT = re.compile(r"[-_]")
_NAMESPACE_END = re.compile(r"__|::|[.:/]")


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
