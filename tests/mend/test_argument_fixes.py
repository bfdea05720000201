"""Near misses are mended alike in lifted and structured calls, and only where one declared thing fits."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support.scanning import scan_every_way
from tests.support.tools import call, tool
from tests.support.writers import WRITERS
from toolmend import Mender

STRINGS = {"type": "array", "items": {"type": "string"}}
STEP = {"type": "object", "properties": {"state": {"enum": ["in_progress", "done"]}}, "required": ["state"]}
TOOLS = [
    tool("read_file", ["file_path"], file_path="string", limit="integer", note="string"),
    tool("shell", ["command"], command=STRINGS),
    tool("tag", ["tags"], tags=STRINGS),
    tool("plan", ["steps"], steps={"type": "array", "items": STEP}),
    tool("sort", ["by"], by={"enum": ["name", "size", "-size", "1.5"]}),
    tool("mcp__Pantry__list_items"),
    tool("mcp__Home__status"),
    tool("mcp__Work__status"),
    tool("git_list_branches"),
    tool("git_push"),
    tool("undo_drop_table"),
    tool("delete_user", ["id"], id="string"),
]
READ = call("read_file", file_path="a")

MENDED = [
    (call("ReadFile", file_path="a"), READ),
    (call("functions.read-file", file_path="a"), READ),
    (call("view_file", path="a"), READ),
    (call("list_items"), call("mcp__Pantry__list_items")),
    (call("list_branches"), call("git_list_branches")),
    (call("pantry:list_items"), call("mcp__Pantry__list_items")),
    (call("read_file", FilePath="a", Limit="3"), call("read_file", file_path="a", limit=3)),
    (call("read_file", **{"read_file\n<arg_key>file_path": "a"}), READ),
    (call("read_file", **{'parameter name="file_path"': "a"}), READ),
    (call("read_file", file_path="a", limit=""), READ),
    (call("read_file", file_path="a", limit=None, note=None), READ),
    (call("read_file", arguments={"path": "a"}), READ),
    (call("read_file", name="read_file", input='{"file_path": "a"}'), READ),
    (call("tag", tags="Zürich"), call("tag", tags=["Zürich"])),
    (call("plan", steps={"State": "In Progress"}), call("plan", steps=[{"state": "in_progress"}])),
    (call("plan", steps='[{"state": "DONE"}]'), call("plan", steps=[{"state": "done"}])),
    (call("plan", steps='[{\\"state\\": \\"done\\"}]'), call("plan", steps=[{"state": "done"}])),
    (call("sort", by="Size"), call("sort", by="size")),
]
LEFT = [
    call("read_file", file_path="a", note=""),  # The schema takes it.
    call("read_file", file_path="a", Limit=3),
    call("read_file", file_path="a", **{'parameter name="note"': "b"}),
    call("read_file", **{'parameter name="owner"': "a"}),
    call("read_file", file_path=None),
    call("read_file", path="a", filePath="b"),
    call("read_file", path="a", limit="many"),  # It would not be valid afterwards.
    call("delete_user", name="7"),
    call("shell", command="ls -l"),
    *(call("tag", tags=f"red{mark}green") for mark in ", ;\t\u3000\u00a0\uff0c\u3001\u060c\u055d\u1363\uff1b"),
    call("git_push", arguments={"force": True}),
    call("sort", by="sizes"),
    call("sort", by="+size"),
    call("sort", by="15"),
]
UNKNOWN = [
    call("status"),
    call("push"),
    call("drop_table"),
    call("user", id="7"),
    call("delete_usr", id="7"),
    call("ReadFile"),
    call("x.delete_user", id="7"),
]


def structured(name, arguments, mender=None):
    request = {"model": "m", "messages": [], "tools": [{"type": "function", "function": each} for each in TOOLS]}
    exchange = (mender or Mender()).exchange("http://localhost/v1/chat/completions", json.dumps(request).encode())
    function = {"name": name, "arguments": arguments if isinstance(arguments, str) else json.dumps(arguments)}
    message = {"tool_calls": [{"id": "a", "type": "function", "function": function}]}
    reply = exchange.mend_reply(json.dumps({"choices": [{"message": message, "finish_reason": "tool_calls"}]}))
    functions = [each["function"] for each in json.loads(reply)["choices"][0]["message"]["tool_calls"]]
    return [call(each["name"], **json.loads(each["arguments"])) for each in functions], exchange.report


def lifted(name, arguments, dialect="hermes"):
    scanned = scan_every_way(WRITERS[dialect](name, arguments), tools=TOOLS)
    return scanned.calls, scanned.report


@pytest.mark.parametrize("way", [structured, lifted])
@pytest.mark.parametrize(("written", "meant"), MENDED)
def test_a_near_miss_is_mended_and_reported(way, written, meant):
    calls, report = way(**written)
    assert calls == [meant]
    assert {each.rule for each in report.repairs} & {"near_misses", "mend_calls"} or report.context[
        "parameter_processing"
    ]
    assert (report.errors, report.warnings) == ([], [])


@pytest.mark.parametrize("way", [structured, lifted])
@pytest.mark.parametrize("written", LEFT)
def test_nothing_is_guessed(way, written):
    assert way(**written)[0] == [written]


@pytest.mark.parametrize("written", UNKNOWN)
def test_no_tool_is_guessed(written):
    assert (structured(**written)[0], lifted(**written)[0]) == ([written], [])


def test_a_markerless_call_has_its_values_converted_but_its_names_must_be_exact():
    assert lifted("sort", {"by": "Size"}, "bare-json")[0] == [call("sort", by="size")]
    assert lifted("read_file", {"file_path": "a", "limit": "3"}, "pythonic")[0][0]["arguments"]["limit"] == 3
    assert lifted("tag", {"tags": "red"}, "bare-json")[0] == []
    assert lifted("read_file", {"filePath": "a"}, "bare-json")[0] == []
    assert lifted("ReadFile", {"file_path": "a"}, "bare-json")[0] == []


@pytest.mark.parametrize("written", ["@<|call|>", "@\n</tool_call>", "```json\n@\n```", "<|message|>@<|end|>"])
def test_markup_around_structured_arguments_is_removed(written):
    assert structured("read_file", written.replace("@", '{"file_path": "a"}'))[0] == [READ]


def test_calls_are_taken_out_of_their_envelope_only_if_all_are_declared():
    def envelope(*names):
        return {
            "tool_uses": [{"recipient_name": f"functions.{each}", "parameters": {"file_path": "a"}} for each in names]
        }

    assert structured("multi_tool_use.parallel", envelope("read_file", "read_file"))[0] == [READ, READ]
    assert (
        structured("multi_tool_use.parallel", envelope("read_file", "other"))[0][0]["name"] == "multi_tool_use.parallel"
    )
    assert structured("schedule", envelope("read_file"))[0][0]["name"] == "schedule"


@pytest.mark.parametrize(
    ("aliases", "names"), [("{tools: [[cat, read_file]]}", ["read_file"] * 2), ("false", ["cat", "view_file"])]
)
def test_a_rule_file_adds_aliases_or_clears_them(tmp_path, aliases, names):
    (tmp_path / "generic.yaml").write_text(f"version: 1\nextends: generic\nresponse: {{aliases: {aliases}}}")
    made = [structured(each, {"file_path": "a"}, Mender(tmp_path))[0][0] for each in ("cat", "view_file")]
    assert [each["name"] for each in made] == names


@given(
    st.dictionaries(
        st.sampled_from(["path", "filePath", "file_path", "limit", "x"]), st.sampled_from(["a", "", None, 3, ["a"]])
    )
)
def test_a_call_is_changed_only_into_a_valid_one(arguments):
    calls, report = structured("read_file", arguments)
    assert calls[0]["arguments"].keys() == arguments.keys() or report.valid
