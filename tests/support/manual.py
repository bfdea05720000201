"""The manual's pages, found by their file names."""

import re
from pathlib import Path

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]


def page(name):
    (file,) = (ROOT / "docs").rglob(name)
    return file.read_text()


def blocks(name, label):
    return re.findall(rf"^```{label}\n(.*?)^```$", page(name), re.DOTALL | re.MULTILINE)
