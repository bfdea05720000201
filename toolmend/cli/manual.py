"""The command reference, made from the help texts: python -m toolmend.cli.manual > docs/reference/cli.md"""

import inspect
from collections import defaultdict
from collections.abc import Iterator

import click

from toolmend.cli.main import main

_OPENING = """\
# Commands

This page is generated from each command's `--help`, which has examples too. Options that several commands take are
[at the end](#shared-options)."""


def reference(root: click.Group) -> str:
    """The page, in Markdown. An option that reads the same in several commands is stated once, at the end."""
    commands = dict(_commands(click.Context(root, info_name="toolmend")))
    takers: dict[str, list[str]] = defaultdict(list)
    for name, context in commands.items():
        for option in _options(context):
            takers[option].append(name)
    shared: dict[str, list[str]] = defaultdict(list)
    for option, names in takers.items():
        if len(names) > 1:
            shared[", ".join(f"`{name}`" for name in names)].append(option)

    paragraphs = [_OPENING]
    for name, context in commands.items():
        own = [option for option in _options(context) if takers[option] == [name]]
        paragraphs += [f"## {name}", _usage(context), _description(context.command), "\n".join(own)]
    paragraphs.append("## Shared options")
    for takers_named, options in shared.items():
        paragraphs += [f"For {takers_named}:", "\n".join(options)]
    return "\n\n".join(filter(None, paragraphs))


def _commands(parent: click.Context) -> Iterator[tuple[str, click.Context]]:
    group = parent.command
    if not isinstance(group, click.Group):
        return
    for name in group.list_commands(parent):
        context = click.Context(group.commands[name], parent, info_name=name)
        yield context.command_path.removeprefix("toolmend "), context
        yield from _commands(context)


def _usage(context: click.Context) -> str:
    """Nothing for a command without arguments, whose heading says it all."""
    pieces = context.command.collect_usage_pieces(context)
    if pieces == ["[OPTIONS]"]:
        return ""
    return f"`{context.command_path} {' '.join(pieces)}`"


def _description(command: click.Command) -> str:
    """A paragraph that click does not wrap holds examples, which are left out."""
    paragraphs = inspect.cleandoc(command.help or "").split("\n\n")
    return "\n".join(each for each in paragraphs if not each.startswith("\b\n"))


def _options(context: click.Context) -> list[str]:
    records = [each.get_help_record(context) for each in context.command.params if isinstance(each, click.Option)]
    return [f"- `{flag}`: {' '.join(text.split())}" for flag, text in filter(None, records)]


if __name__ == "__main__":
    click.echo(reference(main))
