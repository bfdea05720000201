"""JSON in and out without loss: orjson where it is exact, the standard library where it is not."""

import json
import re
from typing import Any, NoReturn, Self

import orjson

type Json = dict[str, Any]

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")

_DIGITS_TO_ZERO = bytes.maketrans(b"123456789.", b"0" * 10)
_TOO_LONG_FOR_A_DOUBLE = b"0" * 17
_SAMPLED_FROM = 4096
_STRIDE = 4
_NO_DIGIT = re.compile(rb"[^0-9.]")
_ENDS_A_NUMBER = re.compile(rb"(?:[eE][+-]?[0-9]++)?[ \t\r\n]*+(?:[,\]}]|\Z)")
_MOST_SUSPECTS = 512


class Number(float):
    """A decimal that a float would round or overflow. It is written back as it was read."""

    literal: str

    def __new__(cls, literal: str) -> Self:
        number = super().__new__(cls, literal)
        number.literal = literal
        return number


def decimal(literal: str) -> float:
    """The value of a JSON number that has a fraction or an exponent."""
    return Number(literal) if len(literal) > 16 or "e" in literal.lower() else float(literal)


def loads(data: bytes | str) -> Any:
    """Parse strict JSON. Raises ValueError."""
    raw = data.encode(errors="surrogatepass") if isinstance(data, str) else data
    if not may_round(raw):
        try:
            return orjson.loads(raw)
        except orjson.JSONDecodeError:
            pass  # Half a surrogate pair and 1e999 are JSON all the same.
    try:
        return json.loads(data, parse_float=decimal, parse_constant=_refuse)
    except RecursionError:
        raise ValueError("nested too deeply") from None


def parsed(data: bytes | str) -> Any:
    """`loads`, or None for what is not JSON."""
    try:
        return loads(data)
    except ValueError:
        return None


def glance(data: bytes | str) -> Any:
    """`parsed` at the least cost. It may round a long number, and gives None for what only `loads` can read."""
    try:
        return orjson.loads(data)
    except orjson.JSONDecodeError:
        return None


def may_round(data: bytes) -> bool:
    """Whether JSON text may hold a number with more digits than a float keeps."""
    if len(data) < _SAMPLED_FROM:
        return _TOO_LONG_FOR_A_DOUBLE in data.translate(_DIGITS_TO_ZERO)
    # A long run of digits shows in every fourth byte too. Most such runs are in strings: times, ids and rows of dots.
    sample = data[::_STRIDE].translate(_DIGITS_TO_ZERO)
    sign = _TOO_LONG_FOR_A_DOUBLE[1::_STRIDE]
    end = 0
    for _ in range(_MOST_SUSPECTS):
        if (found := sample.find(sign, -(-end // _STRIDE))) < 0:
            return False
        start = found * _STRIDE
        after = _NO_DIGIT.search(data, start)
        end = after.start() if after else len(data)
        if end - start + _STRIDE > len(_TOO_LONG_FOR_A_DOUBLE) and _ENDS_A_NUMBER.match(data, end):
            return True
    return True


def dumps(value: Any, *, sort_keys: bool = False) -> bytes:
    """Compact JSON."""
    try:
        return orjson.dumps(value, option=orjson.OPT_SORT_KEYS if sort_keys else None)
    except orjson.JSONEncodeError:
        return _exact(value, sort_keys).encode(errors="backslashreplace")


def text(value: Any) -> str:
    """`dumps`, as a string."""
    return dumps(value).decode()


def objects(value: Any) -> list[Json]:
    """The objects in what should be a list of them."""
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def child(parent: Json, key: str) -> Json:
    """The object under `key`, or a detached empty one."""
    value = parent.get(key)
    return value if isinstance(value, dict) else {}


def string(parent: Json, key: str) -> str:
    """The string under `key`, or an empty one."""
    value = parent.get(key)
    return value if isinstance(value, str) else ""


def is_empty(value: Any) -> bool:
    return value is None or value in ("", [], {})


def _refuse(constant: str) -> NoReturn:
    raise ValueError(f"{constant} is not JSON")


def _exact(value: Any, sort_keys: bool) -> str:
    if isinstance(value, dict):
        keys = sorted(value) if sort_keys else value
        return "{" + ",".join(f"{_exact(key, sort_keys)}:{_exact(value[key], sort_keys)}" for key in keys) + "}"
    if isinstance(value, list):
        return "[" + ",".join(_exact(each, sort_keys) for each in value) + "]"
    return value.literal if isinstance(value, Number) else json.dumps(value, ensure_ascii=False)
