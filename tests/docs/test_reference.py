"""The examples of docs/reference/ give what the pages say."""

import json
import re
import shlex
from urllib.parse import urlsplit

import pytest
from click.testing import CliRunner

from tests.support.manual import blocks, page
from toolmend import Mender
from toolmend.bridge.exchange import route
from toolmend.cli.main import main
from toolmend.rules.loader import load_rules
from toolmend.rules.validate import SHIPPED
from toolmend.schema.rewrite import PASSES, rewrite
from toolmend.schema.traces import Unfit

PASS_EXAMPLES = re.findall(r"^\| `([^`]+)`[^|]* \| `(\{.*\})` \| (.*) \|$", page("schemas.md"), re.MULTILINE)


def name_of(entry):
    return entry.partition(":")[0]


def test_every_pass_has_one_example():
    assert sorted(name_of(entry) for entry, _, _ in PASS_EXAMPLES) == sorted(PASSES)


@pytest.mark.parametrize(("entry", "before", "after"), PASS_EXAMPLES, ids=[name_of(row[0]) for row in PASS_EXAMPLES])
def test_a_pass_does_what_its_example_shows(tmp_path, entry, before, after):
    (tmp_path / "example.yaml").write_text(f"version: 1\nrequest:\n  schemas:\n    - {entry}\n")
    steps = load_rules(tmp_path).provider("example").rules().schemas
    if after == "Not strict":
        with pytest.raises(Unfit):
            rewrite(json.loads(before), steps)
        return

    rewritten = rewrite(json.loads(before), steps)
    shown = re.escape(after.strip("`")).replace("…", ".+")
    assert rewritten.changed_by == (name_of(entry),)
    assert re.fullmatch(shown, json.dumps(rewritten.schema, separators=(",", ":")))


def test_the_example_of_a_lifted_call():
    command, _, output = blocks("dialects.md", "console")[0].partition("\n")
    _, _, reply, _, _, *arguments = shlex.split(command)
    assert CliRunner().invoke(main, arguments, input=f"{reply}\n").output == output


def test_the_example_request_is_translated_for_gemini():
    *_, url, _, body = shlex.split(blocks("translation.md", "sh")[0].replace("\\\n", ""))
    exchange = route(Mender(), urlsplit(url).path, body.encode())
    assert json.loads(exchange.request)["contents"] == [{"role": "user", "parts": [{"text": "Hi"}]}]


def test_every_key_of_a_known_error_is_documented():
    keys = json.loads((SHIPPED / "schema" / "errors.json").read_text())["$defs"]["error"]["properties"]
    section = page("rules.md").partition("## Known errors")[2]
    assert [key for key in keys if not re.search(f"`{key}[`:]", section)] == []
