"""`toolmend check` on a folder with several mistakes."""

from pathlib import Path

from click.testing import CliRunner

from toolmend.cli.main import main

FILES = {
    "a.yaml": "version: 1\nreqest: {}\n",
    "b.yaml": "version: 1\n\textends: generic\n",
    "c.yaml": "version: 1\nextends: nowhere\n",
    "dialects/d.yaml": "version: 1\n",
    "errors/e.yml": "[",
    "sound.yaml": "version: 1\nextends: a\n",
    "sound-too.yaml": "version: 1\nresponse: {dialects: [d]}\n",
}


def test_every_bad_file_is_named_and_no_other(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path("rules", name).parent.mkdir(exist_ok=True)
        Path("rules", name).write_text(text)
    result = CliRunner().invoke(main, ["check", "rules"])
    named = sorted(line.partition(":")[0] for line in result.stderr.splitlines())
    assert (result.exit_code, named) == (1, [f"rules/{name}" for name in FILES if "sound" not in name])
