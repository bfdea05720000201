"""Notice a value that has run over the next parameter, because the server's parser missed the end of it.

The call is valid JSON and the value may be meant as it is, so it is only reported.
"""

import re
from collections.abc import Iterator

from toolmend.jsonio import Json

# How each family of dialects opens a pair. KEY is the swallowed parameter, and OWN the one that holds it.
_OPENERS = (
    r"""<[^<>]{0,40}(?:param|arg)\w*(?: (?:name|key))?=["']?KEY["'>\s]""",
    r"_key[^<>]{0,20}>\s*KEY\s*<",
    r"</(?:OWN|parameter)>\s*<KEY>",
    r"""(?:<\|"\|>|<escape>),\s*KEY:""",
    r"""\A[^{(]*["']\s*,\s*["']?KEY["']?\s*[:=]""",
)


def swallowed_parameters(arguments: Json, declared: frozenset[str]) -> Iterator[tuple[str, str]]:
    """Each key whose value holds the opener of a parameter that the call lacks, with that parameter."""
    for absent in sorted(declared - arguments.keys()):
        for key, value in arguments.items():
            if isinstance(value, str) and absent in value and _opener(key, absent).search(value):
                yield key, absent


def _opener(own: str, absent: str) -> re.Pattern[str]:
    names = {"OWN": own, "KEY": absent}
    return re.compile(re.sub("OWN|KEY", lambda word: re.escape(names[word[0]]), "|".join(_OPENERS)))
