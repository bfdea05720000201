"""Keep the derived dialect that reads the samples back, and write its file."""

import io
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

from toolmend import jsonio
from toolmend.calls import Tool, ToolConfig
from toolmend.jsonio import Json
from toolmend.learn import CannotLearn
from toolmend.learn.deriving import candidates
from toolmend.learn.samples import ONE_CALL, SCHEMAS, TWO_CALLS, Sample
from toolmend.mend.explain import mend_text
from toolmend.rules.dialect import Dialect, build_dialect
from toolmend.rules.provider import Provider
from toolmend.rules.source import RuleError, Source
from toolmend.rules.validate import validate

_TOOLS = ToolConfig(tuple(Tool(name, schema) for name, schema in SCHEMAS.items()))


@dataclass(frozen=True)
class Reading:
    """What some dialects make of a sample. `rest` is the text that they leave."""

    sample: Sample
    calls: list[Json]
    rest: str
    dialects: frozenset[str]

    @property
    def is_right(self) -> bool:
        return jsonio.dumps(self.calls, sort_keys=True) == jsonio.dumps(self.sample.calls, sort_keys=True)

    @property
    def is_wrong(self) -> bool:
        """A call that stays text is only missed."""
        return bool(self.calls) and not self.is_right


@dataclass(frozen=True)
class Learned:
    """`file` is empty if it would add nothing to the shipped dialects. `readings` are those of all the samples."""

    file: str
    readings: list[Reading]

    @property
    def right(self) -> int:
        return sum(each.is_right for each in self.readings)


def learned(samples: dict[str, Sample], name: str, about: str, shipped: Sequence[Dialect]) -> Learned:
    """Raises CannotLearn if not even a plain call can be read."""
    as_shipped = Learned("", _read_back(samples.values(), shipped))
    try:
        drafted = _drafted(samples, name, about, shipped)
    except CannotLearn:
        if as_shipped.readings[0].is_right:
            return as_shipped
        raise
    return drafted if drafted.right > as_shipped.right else as_shipped


def _read_back(samples: Iterable[Sample], dialects: Sequence[Dialect]) -> list[Reading]:
    rules = Provider("learn", (), ({"response": {"dialects": "all"}},), tuple(dialects)).rules()
    readings = []
    for sample in samples:
        mended = mend_text(sample.text, _TOOLS, rules)
        calls = [{"name": call.tool.name, "arguments": call.arguments} for call in mended.calls]
        readers = frozenset(span.rule for span in mended.spans if span.calls)
        readings.append(Reading(sample, calls, mended.text.strip(), readers))
    return readings


def _drafted(samples: dict[str, Sample], name: str, about: str, shipped: Sequence[Dialect]) -> Learned:
    """The first candidate that reads a plain call beside the `shipped` dialects. It may misread no other sample."""
    two_calls = samples[TWO_CALLS].text if TWO_CALLS in samples else ""
    for settings in candidates(samples[ONE_CALL].text, two_calls):
        data = {"version": 1, "about": about, **settings}
        try:
            dialect = _built(name, data)
        except RuleError:
            continue
        readings = _read_back(samples.values(), sorted([*shipped, dialect], key=lambda each: each.name))
        if not readings[0].is_right:
            continue
        if wrong := next((each.sample for each in readings if each.is_wrong), None):
            raise CannotLearn(f"the nearest dialect would misread the sample with {wrong.about}: {wrong.text[:300]!r}")
        # `toolmend check` wants the first example to be read by this dialect, and not by a shipped one.
        right = sorted((each for each in readings if each.is_right), key=lambda each: name not in each.dialects)
        return Learned(_as_yaml(data | {"examples": list(map(_example, right))}), readings)
    raise CannotLearn(f"no grammar fits what it writes: {samples[ONE_CALL].text[:300]!r}")


def _built(name: str, data: Json) -> Dialect:
    source = Source(Path(name), data | {"examples": [{"text": "None.", "calls": []}]}, "{}")
    validate(source, "dialect")
    return build_dialect(name, source)


def _example(reading: Reading) -> Json:
    example = {"text": reading.sample.text, "calls": reading.calls}
    if reading.rest:
        example["rest"] = reading.rest
    return example


def _as_yaml(data: Json) -> str:
    yaml = YAML(typ="safe", pure=True)
    yaml.sort_base_mapping_type_on_output = False  # type: ignore[assignment]
    yaml.default_flow_style = False
    yaml.width = 10_000
    yaml.indent(sequence=4, offset=2)
    written = io.StringIO()
    yaml.dump(jsonio.loads(jsonio.dumps(data)), written)  # The copy shares no objects, so it gets no anchors.
    return written.getvalue()
