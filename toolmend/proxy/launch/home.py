"""The folder in which mitmproxy keeps its certificate authority."""

import os
from collections.abc import Sequence
from tempfile import TemporaryFile

DEFAULT = "~/.mitmproxy"
_FILES = ("mitmproxy-ca.pem", "mitmproxy-dhparam.pem")


def chosen(arguments: Sequence[str]) -> str | None:
    """The folder that mitmdump's arguments name, if they do."""
    settings = [each.removeprefix("--set=") for each in arguments]
    folders = [each.removeprefix("confdir=") for each in settings if each.startswith("confdir=")]
    return next(reversed(folders), None)


def fault_of(folder: str) -> str:
    """Why mitmproxy could neither read an authority there nor make one. Empty if it can."""
    path = os.path.expanduser(folder)
    if path.startswith("~"):
        return "there is no home folder"
    files = [os.path.join(path, name) for name in _FILES]
    present = [each for each in files if os.path.exists(each)]
    try:
        for file in present:
            open(file, "rb").close()
        if present != files:
            os.makedirs(path, exist_ok=True)
            TemporaryFile(dir=path).close()
    except OSError as error:
        return os.strerror(error.errno or 0).lower()
    return ""
