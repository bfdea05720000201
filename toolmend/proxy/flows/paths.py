"""Find files of flows. This needs no mitmproxy, which would add a second to the start of every pytest run."""

from pathlib import Path

SUFFIXES = (".mitm", ".flow", ".flows", ".har")


class UnreadableFlows(Exception):
    """The message names the file, and quotes nothing from it."""


def flow_files(path: Path) -> list[Path]:
    """The file itself, whatever its name, or those in a folder and below it."""
    if not path.is_dir():
        return [path]
    files = sorted(each for each in path.rglob("*") if each.suffix in SUFFIXES and not each.is_dir())
    if files:
        return files
    raise UnreadableFlows(f"{path}: holds no file of flows ({', '.join(SUFFIXES)})")
