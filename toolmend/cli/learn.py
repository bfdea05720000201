"""`toolmend learn`."""

import re
from pathlib import Path

import click

from toolmend.cli.options import BadInput
from toolmend.report import printable


@click.command()
@click.argument("source", metavar="TEMPLATE|URL")
@click.option("--model", default="", metavar="NAME", help="The model, for Ollama or a llama.cpp server with several.")
@click.option(
    "-o",
    "--output",
    type=click.Path(dir_okay=False, path_type=Path),
    metavar="FILE",
    help="Write to this new file, such as my-rules/dialects/mine.yaml, and not to standard output.",
)
def learn(source: str, model: str, output: Path | None) -> None:
    """Write a dialect from a model's chat template.

    Give a Jinja template, a tokenizer_config.json, or the URL of a llama.cpp or Ollama server. Nothing is written if a
    shipped dialect reads the model already. Exits with 1 if no dialect can be derived.
    """
    from toolmend.learn import CannotLearn, sources
    from toolmend.learn.drafting import learned
    from toolmend.learn.samples import rendered_samples
    from toolmend.rules.loader import load_rules

    shipped = list(load_rules().dialects.values())
    name = output.stem if output else "learned"
    if any(each.name == name for each in shipped):
        raise BadInput(f"a file named {name} would replace the shipped dialect of that name; choose another")
    is_url = re.match(r"(?i)https?://", source)
    label = model or ("a server's model" if is_url else Path(source).name)
    try:
        render = sources.from_server(source, model) if is_url else sources.from_file(Path(source))
        result = learned(rendered_samples(render), name, f"Learned from the chat template of {label}", shipped)
    except CannotLearn as error:
        raise click.ClickException(printable(f"no dialect was derived from {label}: {error}")) from None
    if not result.file:
        names = ", ".join(sorted(result.readings[0].dialects))
        click.echo(f"The shipped dialect {names} already reads this model's calls; no file is needed.", err=True)
    elif output:
        _write_new(output, result.file)
        click.echo(printable(f"Wrote {output}."), err=True)
    else:
        click.echo(result.file.encode(), nl=False)
    for each in result.readings:
        if not each.is_right:
            outcome = "is misread" if each.calls else "stays text"
            click.echo(
                printable(f"warning: the sample with {each.sample.about} {outcome}: {each.sample.text[:300]}"), err=True
            )


def _write_new(file: Path, text: str) -> None:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with file.open("x", encoding="utf-8") as stream:
            stream.write(text)
    except OSError as error:
        raise BadInput(printable(f"{file}: {error.strerror}")) from None
