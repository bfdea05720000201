"""Tell plain prose at a fraction of the cost of setting up a scanner."""

from toolmend.scan.blocks import BlockReader
from toolmend.scan.cursor import Cursor
from toolmend.scan.doubts import Doubts
from toolmend.scan.lexicon import Lexicon
from toolmend.scan.names import Names
from toolmend.scan.prose import Prose
from toolmend.scan.quoting import Quotations


def is_plain(text: str, lexicon: Lexicon, names: Names) -> bool:
    """True only if the scanner would find nothing in this finished text: no call, near miss, quotation or reasoning."""
    if not text[:1].isalpha():
        return False
    text, quotations = f"\n{text}", Quotations()
    if BlockReader(lexicon, Cursor(text, True, names, 1)).may_start(1) or lexicon.reasoning.at(text, 1):
        return False
    at, _ = Prose(lexicon, names, quotations, Doubts()).skim(text, 1, -1, True)
    return at == len(text) and not quotations.spans
