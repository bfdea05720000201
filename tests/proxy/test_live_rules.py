"""Rule files that go while the proxy runs."""

import os
import time

import pytest

from toolmend.proxy.settings import LiveRules
from toolmend.rules.loader import GRACE_SECONDS

RULE = "version: 1\nmatch: {hosts: [%s]}\n"


@pytest.fixture
def file(tmp_path):
    (file := tmp_path / "mine.yaml").write_text(RULE % "old.example")
    return file


def hosts(rules):
    provider = rules.current().book.providers.get("mine")
    return provider and provider.hosts


def test_a_file_stays_in_force_at_each_step_of_being_replaced(file):
    rules = LiveRules(str(file.parent), "")
    file.rename(file.with_suffix(".yaml~"))
    assert hosts(rules) == ("old.example",)
    file.touch()
    assert hosts(rules) == ("old.example",)
    file.write_text(RULE % "new.example")
    assert (hosts(rules), rules.error) == (("new.example",), "")


def test_a_file_that_goes_during_a_reload_stays_in_force(file, monkeypatch):
    rules = LiveRules(str(file.parent), "")
    reload = rules.mender.reload
    monkeypatch.setattr(rules.mender, "reload", lambda: (file.unlink(), reload()))
    file.write_text(RULE % "newer.example")
    assert hosts(rules) == ("old.example",)


def test_a_deleted_file_stops_applying_even_if_no_request_came_during_the_grace(file):
    rules = LiveRules(str(file.parent), "")
    file.unlink()
    then = time.time() - GRACE_SECONDS - 1
    os.utime(file.parent, (then, then))
    assert hosts(rules) is None
