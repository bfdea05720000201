"""The short cuts must agree with ruamel.yaml and jsonschema wherever they give an answer."""

import copy
import json
import random
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

from toolmend.rules.quick_schema import fits
from toolmend.rules.quick_yaml import Unsure, parse
from toolmend.rules.source import MOST_VALUES, RuleError, Source, _load
from toolmend.rules.validate import SHIPPED, _schemas, _validator

pytest.importorskip("yaml.cyaml")

FILES = sorted(SHIPPED.rglob("*.yaml"))
SCALARS = "yes No on ~ Null TRUE 010 0o7 0x1F 1_000 1e3 .5 +1 -0 1. .inf 1:30 2024-01-01 = << !!str|1 a:b a#b ?a :a -a"
DAMAGE = [
    *SCALARS.replace("|", " ").split(),
    *"[]{}:,#&*!|>'\"%@`?-\t\n\\ ",
    "\r\n",
    "---\n",
    ": ",
    "&a ",
    "*a",
    "<<: ",
]


def slowly(text):
    try:
        return json.dumps(_load(Path("a.yaml"), text)[0])
    except RuleError as error:
        return str(error)


def schema_of(file):
    return "dialect" if file.parent.name == "dialects" else "provider"


def test_every_shipped_file_takes_both_short_cuts_and_is_right():
    for file in FILES:
        data = parse(text := file.read_text(encoding="utf-8"), MOST_VALUES)
        assert json.dumps(data) == slowly(text), file
        assert fits(data, f"{schema_of(file)}.json", _schemas()), file
        assert _validator(schema_of(file)).is_valid(data), file


def test_loading_the_rules_leaves_jsonschema_unimported():
    # Without the package's own __init__, so that only the loader's imports count.
    code = "import sys; sys.modules['toolmend'] = m = type(sys)('toolmend'); m.__path__ = sys.argv[1:]\n"
    code += "from toolmend.rules.loader import load_rules; load_rules(); print('jsonschema' in sys.modules)"
    done = subprocess.run([sys.executable, "-c", code, SHIPPED.parent / "toolmend"], capture_output=True, text=True)
    assert done.stdout == "False\n", done.stderr


@pytest.mark.parametrize("form", ["a: {}", "a: [{}]", "{}: a", "a: {{{}: b}}"])
def test_plain_scalars_keep_their_meaning(form):
    for text in (form.format(each) for each in [*SCALARS.split(), "true", "12", "-2.5", "null", ""]):
        with suppress(Unsure):
            assert json.dumps(parse(text, MOST_VALUES)) == slowly(text), text


@pytest.mark.filterwarnings("ignore")
def test_damaged_yaml_is_read_alike(rounds=150):
    chance, read = random.Random(1), 0
    for _ in range(rounds):
        text = chance.choice(FILES).read_text(encoding="utf-8")[:700]
        for at in (chance.randrange(len(text)) for _ in range(chance.randint(1, 3))):
            text = text[:at] + chance.choice(DAMAGE) + text[at + chance.randint(0, 2) :]
        with suppress(Unsure):
            assert json.dumps(parse(text, MOST_VALUES)) == slowly(text), text
            read += 1
    assert read > rounds / 10


def places(value):
    for key, each in value.items() if isinstance(value, dict) else enumerate(value):
        yield value, key
        yield from places(each) if isinstance(each, dict | list) else ()


def test_damaged_rules_are_judged_alike(rounds=300):
    chance, verdicts = random.Random(1), set()
    sources = [Source.read(file) for file in FILES]
    for _ in range(rounds):
        source = chance.choice(sources)
        data, kind = copy.deepcopy(source.data), schema_of(source.file)
        parent, key = chance.choice(list(places(data)))
        other = chance.choice([None, True, 0, 1, -1, 999, "", "all", "X", [], [""], [1], {}, {"a": 1}, parent[key]])
        del parent[key]
        if isinstance(parent, list):
            parent.append(other)
        elif chance.random() < 0.9:
            parent[chance.choice([key, key, key, "Other"])] = other
        verdicts.add(verdict := fits(data, f"{kind}.json", _schemas()))
        assert verdict == _validator(kind).is_valid(data), data
    assert verdicts == {True, False}


def test_deep_nesting_is_refused(tmp_path):
    (tmp_path / "a.yaml").write_text("a: " + "[" * 200)
    with pytest.raises(RuleError, match="nested too deeply"):
        Source.read(tmp_path / "a.yaml")
