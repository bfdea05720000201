import click

from tests.support.manual import page
from toolmend.cli.main import main
from toolmend.cli.manual import reference


def test_the_page_is_current():
    remedy = "The page is stale. Run: ./run python -m toolmend.cli.manual > docs/reference/cli.md"
    assert page("cli.md") == reference(main) + "\n", remedy


def test_only_options_that_read_the_same_are_shared():
    def command(name):
        options = [click.Option(["--same"], help="Alike."), click.Option(["--own"], help=f"Of {name}.")]
        return click.Command(name, params=[*options, click.Option(["--secret"], hidden=True)])

    text = reference(click.Group(commands=[command("one"), click.Group("two", [command("inner")])]))
    own, shared = text.split("## Shared options\n\n")
    assert shared == "For `one`, `two inner`:\n\n- `--same TEXT`: Alike."
    assert "## two inner\n\n- `--own TEXT`: Of inner.\n" in own
    assert "--same" not in own
    assert "--secret" not in text
