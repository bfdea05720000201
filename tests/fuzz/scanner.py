"""The scanner: cuts change nothing, no text is lost, and only what was meant as a call becomes one."""

import json

from tests.fuzz.making import AWKWARD, cut_up, soup, string
from tests.support.exchanges import MENDER
from tests.support.scanning import scan
from tests.support.tools import TOOLS, call
from tests.support.writers import WRITERS
from toolmend.calls import Ending

# The dialects that count in the middle of a reply, and end with a marker of their own.
SEALED = [
    *("apertus", "cohere", "deepseek-v31", "dsml", "functiongemma", "gemma4", "glm", "hermes", "internlm"),
    *("invoke-xml", "json-array", "kimi-k2", "kimi-k3", "lfm2", "minimax", "olmo", "qwen-xml", "seed-oss", "step3"),
]
PROSE = [
    "Let me see.",
    "It's (1 < 2) and [a link](b).",
    "Use `Bash` or search, then read_file.",
    "A list:\n- one\n- two\n\nThat is all.",
]
DECOY = {"command": "never run this"}


def letters(text):
    """A name may be written in another style."""
    return "".join(filter(str.isalpha, text.lower()))


def any_text(random):
    text = soup(random)
    settings = {"ending": random.choice(list(Ending))}
    whole, cut = scan(text, **settings), scan(cut_up(random, text), **settings)
    assert cut == whole, (text, settings)
    assert cut.report.to_json() == whole.report.to_json(), (text, settings)
    assert whole.report.repairs or settings["ending"] is Ending.BROKEN or (whole.text, whole.calls) == (text, []), text
    # What is missing from the text is exactly what the spans say was lifted or removed.
    mended, left, at = MENDER.text(text, TOOLS), "", 0
    for span in (each for each in mended.spans if not each.verdict.startswith("stays")):
        assert at <= span.start < span.end <= len(text), text
        assert all(letters(each.tool.name) in letters(text[span.start : span.end]) for each in span.calls), text
        left, at = left + text[at : span.start], span.end
    assert left + text[at:] == mended.text, text


def decoy(random):
    """A call in any dialect that is shown, thought of, or addressed to no declared tool."""
    write = random.choice(list(WRITERS.values()))
    text = write("Bash", DECOY)
    return random.choice(
        [
            f"For example:\n````text\n{text}\n````",
            f"~~~\n{text}\n~~~",
            "It says:\n" + "\n".join(f"> {line}" for line in text.split("\n")),
            f"Write {'`' * 2} {text} {'`' * 2} for that." if "`" not in text and "\n\n" not in text else "",
            f"<think>{text}</think>",
            f"It wrote <code>{text}</code>.",
            f"The data is {json.dumps({'example': text})}",
            WRITERS["hermes"]("undeclared", {"example": text}),
            write("undeclared", DECOY),
        ]
    )


def calls_among_decoys(random):
    """The calls that were planted come out exactly, and nothing else does, wherever the reply is cut off."""
    parts, planted = [random.choice(PROSE)], []
    for _ in range(random.randint(1, 4)):
        if random.random() < 0.5:
            parts.append(decoy(random))
        else:
            planted.append(call("write_file", path=f"file {len(planted)}", content=string(random, AWKWARD)))
            parts.append(WRITERS[random.choice(SEALED)]("write_file", planted[-1]["arguments"]))
        parts.append(random.choice(PROSE))
    text = "\n\n".join(parts)
    assert scan(cut_up(random, text)).calls == planted, text
    start = text[: random.randrange(len(text))]
    calls = scan(start, ending=Ending.CUT).calls
    assert calls == planted[: len(calls)], start
