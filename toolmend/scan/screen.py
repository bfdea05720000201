"""Tell plain prose at a fraction of the cost of setting up a scanner."""

from toolmend.scan.blocks import BlockReader
from toolmend.scan.cursor import Cursor
from toolmend.scan.markers import Markers
from toolmend.scan.prose import Prose
from toolmend.scan.quoting import Quotations
from toolmend.scan.tool_names import ToolNames
from toolmend.scan.vetoes import Vetoes


def is_plain(text: str, markers: Markers, names: ToolNames) -> bool:
    """True only if the scanner would find nothing in this finished text: no call, near miss, quotation or reasoning."""
    if not text[:1].isalpha():
        return False
    text, quotations = f"\n{text}", Quotations()
    if BlockReader(markers, Cursor(text, True, names, 1)).may_start(1) or markers.reasoning.at(text, 1):
        return False
    at, _ = Prose(markers, names, quotations, Vetoes()).skim(text, 1, -1, True)
    return at == len(text) and not quotations.spans
