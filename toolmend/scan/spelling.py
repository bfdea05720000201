"""Compare names apart from their letter case and word style."""

import re
from collections.abc import Collection, Iterable

# A separator counts only between words: the sign of -1 and the point of 1.5 stay.
_SEPARATOR = re.compile(r"(?<=[^\W_])(?:(?<!\d)[-_.:/\s]+|[-_.:/\s]+(?!\d))(?=[^\W_])")
_NAMESPACE_END = re.compile(r"__|::|[.:/]")


def folded(name: str) -> str:
    """The same for `read_file`, `readFile` and `Read-File`."""
    return _SEPARATOR.sub("", name.strip().replace("\\_", "_")).lower()


def without_namespaces(name: str) -> set[str]:
    """`name`, folded, from after each of its namespaces. A single underscore ends none: `delete_user` is no `user`."""
    return {folded(name[each.end() :]) for each in _NAMESPACE_END.finditer(name)}


def aliases_of(folded_name: str, groups: Iterable[Collection[str]]) -> set[str]:
    """The folded names in every group that holds this one."""
    folded_groups = [set(map(folded, group)) for group in groups]
    return {each for group in folded_groups if folded_name in group for each in group}
