"""Under `not`, `if` and `oneOf`, a subschema that allows more makes its parent allow less.

So before a pass loosens such a subschema, the parent gives up the keyword: `oneOf` becomes `anyOf`, and the others
are described.
"""

from collections.abc import Callable

from toolmend.jsonio import Json
from toolmend.schema.nodes import described
from toolmend.schema.passes.refs import finder
from toolmend.schema.passes.unions import one_of_to_any_of
from toolmend.schema.walk import children, downward, everywhere

_EXCLUDING = frozenset(("not", "if", "oneOf"))


def relaxed(root: Json, loosens: Callable[[Json], bool]) -> Json:
    """`root`, safe for a pass that loosens the nodes which `loosens` picks."""
    nodes = everywhere(root)
    if all(map(_EXCLUDING.isdisjoint, nodes)):
        return root
    loose = _with_their_users(root, nodes, [node for node in nodes if loosens(node)])

    def relax(node: Json) -> Json:
        at_risk = {key for key in _EXCLUDING if any(id(each) in loose for each in children(node, (key,)))}
        node = described(node, "not") if "not" in at_risk else node
        node = described(node, "if", "then", "else") if "if" in at_risk else node
        return one_of_to_any_of(node) if "oneOf" in at_risk else node

    return downward(root, relax)


def _with_their_users(root: Json, nodes: list[Json], picked: list[Json]) -> set[int]:
    """The ids of the picked nodes, and of all that hold one or refer to one."""
    find = finder(root)
    users: dict[int, list[int]] = {}
    for node in nodes:
        targets = [find(node["$ref"])] if isinstance(node.get("$ref"), str) else []
        for each in (*children(node), *targets):
            users.setdefault(id(each), []).append(id(node))
    waiting = [*map(id, picked)]
    for each in waiting:
        waiting += users.pop(each, ())
    return set(waiting)
