"""Recording and updating lose no file, and no comment."""

import json
import socket
from random import Random

import pytest

from tests.proxy.test_readable import BY_HAND, FLOWS, TEXT, questions, run
from tests.support.recordings import saved
from toolmend.proxy.launch import process
from toolmend.proxy.recordings.readable import comments, yaml_text, yaml_values
from toolmend.proxy.recordings.recorder import Recorder

NO_RECORDINGS = {
    "config.yaml": "colour: blue\n",
    "queues.yaml": "exchanges:\n- name: orders\n",
    "settings.json": '{"log": {"level": "debug"}}',
    "manual.md": f"Write this:\n\n{BY_HAND}",
    "notes.mitm": "12:30 lunch\n",
}


def record(file, *flows, append=False):
    recorder = Recorder(file, append=append)
    for flow in flows:
        recorder.add(flow)
    recorder.close()


@pytest.mark.parametrize("append", [False, True])
@pytest.mark.parametrize("name", NO_RECORDINGS)
def test_a_file_that_is_no_recording_is_refused(name, append, tmp_path):
    (file := tmp_path / name).write_text(NO_RECORDINGS[name])
    with pytest.raises(OSError, match=f"{name}: it is not a recording"):
        Recorder(file, append=append)
    assert file.read_text() == NO_RECORDINGS[name]


@pytest.mark.parametrize("name", ["a.yaml", "a.har", "a.mitm"])
def test_an_older_recording_gives_way_only_to_a_flow(name, tmp_path, caplog):
    record(file := tmp_path / name, *FLOWS)
    file.chmod(0o644)
    record(file)
    assert (len(questions(file)), "is as it was" in caplog.text) == (3, True)
    record(file, FLOWS[1])
    assert (questions(file), file.stat().st_mode & 0o777) == (["Tromsø 1"], 0o600)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_recording_is_known_as_editors_save_it(encoding, tmp_path):
    (file := tmp_path / "a.yaml").write_text(f"# Mine.\n---\n{BY_HAND}", encoding, newline="\r\n")
    record(file, *FLOWS)
    assert file.read_bytes() == TEXT


def test_a_file_that_is_being_recorded_to_is_left_to_its_recorder(tmp_path):
    (file := tmp_path / "a.yaml").write_text(BY_HAND)
    first = Recorder(file, append=True)
    for append in (False, True):
        with pytest.raises(OSError, match="another process is recording to it"):
            Recorder(file, append=append)
    assert "another process is recording to it" in run("replay", file, "--update").stderr
    first.add(FLOWS[0])
    first.close()
    assert len(questions(file)) == 3


def test_a_proxy_that_cannot_listen_makes_no_file(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        arguments = [f"--mode=regular@{taken.getsockname()[1]}", f"--set=toolmend_record={tmp_path / 'a.yaml'}"]
        arguments.append(f"--set=confdir={tmp_path}")
        with pytest.raises(RuntimeError, match="in use"), process.background(arguments, tmp_path / "log"):
            pass
    assert not (tmp_path / "a.yaml").exists()


def test_the_report_cannot_share_the_recordings_file(tmp_path):
    file = saved(tmp_path / "a.mitm", *FLOWS)
    assert "need a file each" in run("run", "--record", file, "--report", file, "true").stderr


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_an_update_keeps_comments_where_they_were(newline, tmp_path):
    text = f"# Top.\n{BY_HAND}# End.\n".replace("- url", "# An exchange.\n- url")
    text = text.replace("stream: true", "stream: true  # Beside.").replace("    calls:", "    # Gone.\n    calls:")
    (file := tmp_path / "a.yaml").write_text(text.replace("Let me look.", "'Let me # look.'"), newline=newline)
    assert run("replay", file, "--update").exit_code == 0
    once = file.read_text()
    assert once.startswith("# Top.\n")
    assert once.endswith("  end: true\n# End.\n")
    assert once.count("# An exchange.\n- recorded: true") == 2
    assert "stream: true  # Beside.\n" in once
    assert "  # Gone.\n  reply:" in once
    for more in (["--provider", "passthrough"], ["--provider", "generic"]):
        assert "updated" in run("replay", file, "--update", *more).stdout
    assert sorted(line for line in file.read_text().splitlines() if "#" in line) == sorted(
        line for line in once.splitlines() if "#" in line
    )


@pytest.mark.parametrize("seed", range(20))
def test_comments_are_all_kept_and_change_no_value(seed):
    random = Random(seed)

    def value(depth):
        if not depth:
            return random.choice([1, None, "a # b", "#", "one\n# two\n", "x" * 120, "é😀", "- a\n  b", [], {}])
        return random.choice([[value(depth - 1), value(0)], {key: value(depth - 1) for key in random.sample("abc", 2)}])

    lines = json.dumps({"a": value(3)}, indent=1, ensure_ascii=False).split("\n")
    old = "".join(random.choice([f"{line} # c{at}.\n", f"# c{at}.\n{line}\n"]) for at, line in enumerate(lines))
    for _ in range(2):
        new = {"a": value(3)}
        old = comments.carried_over(old, yaml_text.dump(new))
        assert yaml_values.load(old) == new
        assert [old.count(f"# c{at}.") for at in range(len(lines))] == [1] * len(lines)
