"""The recordings in flows/. The pytest plugin replays them."""

import re
import shlex
from pathlib import Path

import pytest
from click.testing import CliRunner

from flows.make import FOLDER, KEY, file_of, shortcomings
from flows.scenes import SCENES
from tests.support.flow_files import read_flows
from toolmend.cli.main import main
from toolmend.proxy.recordings.paths import flow_files
from toolmend.proxy.recordings.recording import REPORT_KEY
from toolmend.wire.protocols import PROTOCOLS

FILES = flow_files(FOLDER)


@pytest.mark.parametrize("name", SCENES)
def test_an_update_has_not_lost_what_a_scene_is_there_for(name):
    assert list(shortcomings(name, read_flows(file_of(name)))) == []


def test_every_protocol_is_there():
    assert {flow.metadata[REPORT_KEY]["protocol"] for flow in read_flows(FOLDER)} == {*PROTOCOLS, "oauth"}


@pytest.mark.parametrize("file", FILES, ids=lambda file: file.name)
def test_a_file_is_in_the_index_and_holds_no_key_and_no_path_of_its_maker(file):
    assert f"`{file.name}`" in (FOLDER / "README.md").read_text()
    assert not re.findall(f"{KEY}|/(?:home|Users|root|tmp)/".encode(), file.read_bytes())


def test_the_manuals_commands_print_what_it_says(monkeypatch):
    monkeypatch.chdir(FOLDER.parent)
    (session,) = re.findall(
        r"^```console\n(.*?)^```$", Path("docs/guides/flows.md").read_text(), re.DOTALL | re.MULTILINE
    )
    said = [each.partition("\n") for each in session.split("$ toolmend ")[1:]]
    assert [CliRunner().invoke(main, shlex.split(each[0])).output for each in said] == [each[2] for each in said] != []
