"""Only proxy/compat uses mitmproxy's internals, and one that is missing is noticed at start-up."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest
from mitmproxy.addons.save import Save
from mitmproxy.addons.savehar import SaveHar
from mitmproxy.addons.view import View
from mitmproxy.test import taddons

import toolmend
from tests.conftest import ADDON
from tests.support.recordings import CHAT, SECRET, flow_of, saved
from tests.support.upstream import Answer
from toolmend.proxy.compat import probe, savers
from toolmend.proxy.recordings.saving import Saving

PACKAGE = Path(toolmend.__file__).parent
COMPAT = PACKAGE / "proxy" / "compat"
# What mitmproxy documents for addons, what its hooks are given, and its ways to start.
PUBLIC = (
    *("addonmanager", "connection", "contentviews", "ctx", "exceptions", "flow", "http", "io.FlowReader", "tls"),
    *("proxy.context", "proxy.layer.NextLayer", "proxy.mode_specs", "proxy.server_hooks"),
    *("master", "options", "tools.main"),
)


def internal_imports(source):
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [each.name for each in node.names]
        elif isinstance(node, ast.ImportFrom):
            names += [f"{node.module}.{each.name}" for each in node.names]
    names = [name.removeprefix("mitmproxy.") for name in names if name.startswith("mitmproxy.")]
    return [name for name in names if not any(f"{name}.".startswith(f"{public}.") for public in PUBLIC)]


def internal_attributes(source):
    """mitmproxy's own addons, and the private attributes of a flow."""
    found = [ast.unparse(node) for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Attribute)]
    return [each for each in found if each.endswith(("master.addons", "options.deferred")) or "flow._" in each]


def test_the_search_finds_internals():
    source = "from mitmproxy import http, log\nimport mitmproxy.io.har\nctx.master.addons.get('save')\nflow._backup"
    assert internal_imports(source) == ["log", "io.har"]
    assert sorted(internal_attributes(source)) == ["ctx.master.addons", "flow._backup"]


def test_internals_are_used_only_in_compat():
    sources = {file: file.read_text() for file in PACKAGE.rglob("*.py") if file.parent != COMPAT}
    used = {file.name: internal_imports(text) + internal_attributes(text) for file, text in sources.items() if "mitmproxy" in text}  # fmt: skip
    assert {name: found for name, found in used.items() if found} == {}


def test_the_probe_lists_what_compat_imports():
    probed = [f"{name}." for feature in (*probe.FEATURES, probe.WEB) for name in feature.needs]
    imported = [name for file in COMPAT.glob("*.py") for name in internal_imports(file.read_text())]
    assert [name for name in imported if not any(each.startswith(f"{name}.") for each in probed)] == []


def test_the_installed_mitmproxy_has_everything():
    assert [name for feature in (*probe.FEATURES, probe.WEB) for name in feature.missing()] == []


@pytest.mark.parametrize("name", ["gone.Thing", "io.Gone.add", "io.FlowWriter.gone", "flow.Flow._gone"])
def test_a_missing_module_class_or_attribute_is_found(name):
    assert probe.Feature("", ("io.FlowWriter.add", name)).missing() == [name]


def mitmdump_without(removal, folder, *arguments):
    flow = flow_of(f"https://llm.example{CHAT}", b"{}", {"authorization": f"Bearer {SECRET}"}, Answer(b"{}"))
    program = (
        f"import mitmproxy.addons.dumper, mitmproxy.io.io, mitmproxy.tools.main as tools; {removal}; tools.mitmdump()"
    )
    arguments = ["-n", "-s", ADDON, "-r", saved(folder / "in.mitm", flow), "--set", f"confdir={folder}", *arguments]
    return subprocess.run([sys.executable, "-c", program, *arguments], capture_output=True, text=True, timeout=120)


def test_a_missing_internal_is_named_and_the_rest_works(tmp_path):
    ended = mitmdump_without("del mitmproxy.io.io.request_to_flow", tmp_path, "-w", tmp_path / "out")
    assert "lacks io.io.request_to_flow, needed for reading HAR files" in ended.stdout + ended.stderr
    assert ended.returncode == 0
    assert b"REDACTED" in (tmp_path / "out").read_bytes()


def test_recording_is_refused_without_redaction(tmp_path):
    ended = mitmdump_without("del mitmproxy.io.FlowWriter.add", tmp_path, "-w", tmp_path / "out")
    assert "save_stream_file is refused" in ended.stdout + ended.stderr
    assert ended.returncode == 1
    assert (tmp_path / "out").read_bytes() == b""


@pytest.fixture
def no_redaction(monkeypatch):
    monkeypatch.setattr(probe.Feature, "works", False)
    monkeypatch.setattr(savers, "guard", lambda master, safe_copy: None)


@pytest.mark.parametrize("option", ["save_stream_file", "hardump"])
def test_recording_that_is_turned_on_later_is_turned_off(option, no_redaction, tmp_path, caplog):
    with taddons.context(Save(), SaveHar()) as context:
        context.options.update(**{option: str(tmp_path / "out")})
        Saving().configure(context.master)
        assert not getattr(context.options, option)
    assert f"{option} is refused" in caplog.text


def test_a_program_that_saves_by_hand_is_refused(no_redaction, caplog):
    with taddons.context(View()) as context:
        Saving().configure(context.master)
    assert [each.levelname for each in caplog.records if "saved by hand" in each.message] == ["ERROR"]
