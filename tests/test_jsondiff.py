from hypothesis import given
from hypothesis import strategies as st

from toolmend import jsonio
from toolmend.jsondiff import ABSENT, changes

VALUES = st.recursive(
    st.sampled_from([None, True, 1, 1.0, "a"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from("ab"), inner),
    max_leaves=6,
)


@given(VALUES, VALUES)
def test_there_are_changes_just_when_the_values_differ(before, after):
    differ = jsonio.dumps(before, sort_keys=True) != jsonio.dumps(after, sort_keys=True)
    assert bool(list(changes(before, after))) == differ


def test_an_insertion_is_one_change():
    before, after = {"m": [{"a": 1}, {"b": 2}], "x": 1}, {"m": [{"a": 1}, "new", {"b": 2}], "y": [2]}
    assert list(changes(before, after)) == [("$.m[1]", ABSENT, "new"), ("$.x", 1, ABSENT), ("$.y", ABSENT, [2])]
