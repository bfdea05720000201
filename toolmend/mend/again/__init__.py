"""Ask the model again after a reply that no repair can save.

Mending is deterministic, so the editors need not know of this. The first reply is mended as always, but from the frame
in which a setback shows, its output is kept back. The second reply is read only for its calls, text and usage. If it
helps, the first reply's bytes are mended once more with the corrections, and the client gets the rest of that.
Otherwise it gets what was kept back.
"""

from toolmend.mend.again.asking import AskingAgain

__all__ = ["AskingAgain"]
