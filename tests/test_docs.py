"""The docs' examples run, and their tables are complete."""

import json
import re

import pytest

from tests.support.manual import PAGES, blocks, page
from tests.support.scanning import BOOK
from toolmend.rules.loader import load_rules
from toolmend.rules.validate import SHIPPED


def test_the_python_example():
    names = {}
    for block in blocks("python.md", "python"):
        exec(block, names)
    assert names["exchange"].report.valid


def test_the_example_rule_files_load(tmp_path):
    provider, settings, errors = blocks("rules.md", "yaml")
    (tmp_path / "settings.yaml").write_text(settings)
    (tmp_path / "errors").mkdir()
    (tmp_path / "example.yaml").write_text(provider)
    (tmp_path / "errors" / "mine.yaml").write_text(errors)
    assert load_rules(tmp_path).known_errors.diagnose("Cannot compile $id", ["schemas"]).remedy == {"describe": ["$id"]}
    assert load_rules(tmp_path).for_host("a.llm.example").rules("GLM-5").scan_reasoning


def test_the_table_of_dialects_is_complete():
    rows = re.findall(r"^\| `([\w-]+)` \| .* \| (.*) \|$", page("dialects.md"), re.MULTILINE)
    assert rows == [(each.name, each.about) for each in BOOK.dialects.values()]
    assert f"{len(rows)} dialects" in PAGES[0].read_text()


@pytest.mark.parametrize(("kind", "manual"), [("pass", "schemas.md"), ("repair", "rules.md")])
def test_every_pass_and_repair_is_documented(kind, manual):
    published = json.loads((SHIPPED / "schema" / "provider.json").read_text())["$defs"][kind]
    names = [*published["then"]["enum"], *published["else"]["properties"]]
    assert [name for name in names if not re.search(f"`{name}[`:]", page(manual))] == []


def test_every_key_of_a_rule_file_is_documented():
    published = json.loads((SHIPPED / "schema" / "provider.json").read_text())
    sections = [published, *(published["$defs"][each] for each in ("request", "response", "limits", "names"))]
    keys = [key for section in sections for key, about in section["properties"].items() if "deprecated" not in about]
    assert [key for key in keys if not re.search(f"`{key}[`:]", page("rules.md"))] == []


def test_the_example_for_a_local_server_gives_it_its_rules(tmp_path):
    (tmp_path / "vllm.yaml").write_text(blocks("schemas.md", "yaml")[0])
    assert load_rules(tmp_path).for_host("gpu-box.example").rules().schemas == BOOK.provider("vllm").rules().schemas


@pytest.mark.parametrize("file", PAGES, ids=lambda file: file.name)
def test_links_lead_somewhere(file):
    for target, anchor in re.findall(r"\]\(([\w/.-]+\.md)#?([\w-]*)\)", file.read_text()):
        headings = re.findall(r"^#+ (.*)", (file.parent / target).read_text(), re.MULTILINE)
        assert anchor in ("", *(re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings))
