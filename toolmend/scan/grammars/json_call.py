"""The name stands inside a JSON object: one object, several in a row, a list, or a list in an envelope."""

import re
from functools import lru_cache
from typing import Any

from toolmend import jsonio
from toolmend.rules.dialect import Body
from toolmend.rules.template import Template
from toolmend.scan.cursor import Cursor, Unreadable
from toolmend.scan.grammars.reading import Enclosure, Reading, Written, next_in_row
from toolmend.scan.values import ValueReader, read_arguments

_ANY_START = Template(["{", "[ {"])
_FIRST_KEY = Template(['{ "{key}" :', "{ '{key}' :"])
_TYPES = ("string", "integer", "number", "boolean", "array", "object")
_TYPE = re.compile(rf"<?(?:{'|'.join(_TYPES)}|str|int|float|bool)>?(?:\s*[(,:].*| - .*)?", re.DOTALL)
_SCHEMA_KEYS = {"type", "description", "enum", "items", "required", "default"}


class _NoCall(Exception):
    pass


def read(body: Body, cursor: Cursor, at: int, enclosure: Enclosure) -> Reading | None:
    starts_as_a_call = cursor.match(start(body, marked=enclosure.marked), at)
    if not starts_as_a_call and not _starts_as_arguments(cursor, at):
        return None
    reader = ValueReader(cursor)
    reading = Reading([], at)
    while True:
        if cursor.text[at] == "{":
            # A closing tag may stand where the outer brace is missing: the arguments are complete by then.
            value, reading.end = reader.members(at + 1, "}", stop="<" if enclosure.closers else "")
            reading.doubtful = reader.stopped_short
            if reading.doubtful and not enclosure.closes(cursor, cursor.skip_space(reading.end)):
                raise Unreadable(reading.end, "a comma or '}' is missing")
        else:
            value, reading.end = reader.value(at)
        try:
            reading.calls += _calls(body, value, cursor, enclosure)
        except _NoCall as objection:
            reading.objection = str(objection)
        at = next_in_row(cursor, reading.end)
        if not cursor.match(_start_with_known_key(body), at):
            break
    reading.objection = reader.objection or reading.objection
    if enclosure.closers and not any(call.arguments for call in reading.calls) and _opens_a_tag(cursor, at, enclosure):
        reading.objection = "its arguments may follow in another form"
    return reading


def _starts_as_arguments(cursor: Cursor, at: int) -> bool:
    first = cursor.forced and cursor.match(_FIRST_KEY, at)
    return bool(first and first["key"] in cursor.names.parameters(cursor.forced))


def _are_arguments(body: Body, fields: dict[str, Any], cursor: Cursor) -> bool:
    """Whether these are the forced tool's arguments, and no call that happens to have the same keys."""
    if not (cursor.forced and fields and fields.keys() <= cursor.names.parameters(cursor.forced)):
        return False
    names = (fields[key] for key in body.name_keys if isinstance(fields.get(key), str))
    return not any(map(cursor.names.resolve, names))


def _opens_a_tag(cursor: Cursor, at: int, enclosure: Enclosure) -> bool:
    is_known = any(cursor.match(marker, at) for marker in (*enclosure.openers, *enclosure.closers))
    return cursor.peek(at) == "<" and cursor.peek(at + 1).isalpha() and not is_known


def start(body: Body, *, marked: bool) -> Template:
    if marked or (body.name_as_key and body.alone != "whole-reply"):
        return _ANY_START
    return _start_with_known_key(body)


@lru_cache(maxsize=64)
def _start_with_known_key(body: Body) -> Template:
    keys = [*body.name_keys, *body.argument_keys, *body.inner_keys, *body.ignored_keys]
    pieces = {"list": ["[ ", ""], "quote": ['"', "'", ""], "known": [*keys, *(key.replace("_", "\\_") for key in keys)]}
    patterns = ["{list}{ {quote}{known}{quote} :"] if keys else []
    if body.name_as_key:
        patterns.append('{list}{ "{tool}" : {')
    return Template(patterns, pieces)


def _calls(body: Body, value: Any, cursor: Cursor, enclosure: Enclosure) -> list[Written]:
    if isinstance(value, list) and value:
        return [call for each in value for call in _calls(body, each, cursor, enclosure)]
    if not isinstance(value, dict):
        raise _NoCall("it holds something other than calls")
    fields = {key.replace("\\_", "_"): each for key, each in value.items()}
    if _are_arguments(body, fields, cursor):
        return [Written(cursor.forced, fields)]
    function = fields.get("function")
    if isinstance(function, dict) and list(function) == ["name"] and fields.keys() & set(body.argument_keys):
        fields["function"] = function["name"]  # The arguments stand beside the object that holds the name.
    if name_key := next((key for key in body.name_keys if isinstance(fields.get(key), str)), None):
        call = _call(body, fields.pop(name_key), fields, cursor, enclosure)
        if call.name in body.envelope_names and not cursor.names.resolve(call.name):
            return _calls(body, call.arguments, cursor, enclosure)
        return [call]
    others = [key for key in fields if key not in body.ignored_keys]
    if len(others) == 1 and isinstance(inner := fields[others[0]], dict | list):
        if others[0] in body.inner_keys:
            return _calls(body, inner, cursor, enclosure)
        if len(fields) == 1 and isinstance(inner, dict) and (body.name_as_key or enclosure.marked):
            return [Written(others[0], inner)]
    raise _NoCall("it names no tool")


def _call(body: Body, name: str, fields: dict[str, Any], cursor: Cursor, enclosure: Enclosure) -> Written:
    parameters = cursor.names.parameters(name)
    given = [key for key in body.argument_keys if key in fields]
    others = {key: each for key, each in fields.items() if key not in given and key not in body.ignored_keys}
    if not given:
        flat = {key: each for key, each in fields.items() if key in others or key in parameters}
        if not enclosure.marked or not flat.keys() <= parameters:
            raise _NoCall("it has no arguments key")
        return Written(name, flat)
    try:
        arguments = read_arguments(fields[given[0]], cursor.depth)
    except Unreadable as error:
        raise _NoCall(f"its arguments are unreadable: {error.reason}") from None
    if cursor.names.is_description(name, others.get("description")) and _has_values(arguments, cursor, name):
        del others["description"]
    # Definitions use the same keys as some calls do, but never the usual one.
    defines = given[0] != body.argument_keys[0] and ("description" in others or _all_schemas(arguments))
    if defines or (isinstance(arguments.get("properties"), dict) and "properties" not in parameters):
        raise _NoCall("it is a tool's definition")
    if len(given) > 1 or (others and not enclosure.marked) or others.keys() & parameters:
        raise _NoCall("it has keys beside its name and arguments")
    return Written(name, arguments)


def _has_values(arguments: dict[str, Any], cursor: Cursor, name: str) -> bool:
    """Whether these are a call's arguments, and no summary of the parameters that stands beside the description."""
    if not arguments or describes_parameters(arguments):
        return False
    tool = cursor.names.resolve(name)
    declared = jsonio.child(tool.schema, "properties") if tool and isinstance(tool.schema, dict) else {}
    descriptions = {jsonio.string(each, "description") for each in jsonio.objects(list(declared.values()))}
    return not any(each and each in descriptions for each in arguments.values() if isinstance(each, str))


def describes_parameters(arguments: dict[str, Any]) -> bool:
    """Whether types or schemas stand where the values should."""
    return _all_schemas(arguments) or any(
        isinstance(each, str) and _TYPE.fullmatch(each) for each in arguments.values()
    )


def _all_schemas(arguments: dict[str, Any]) -> bool:
    return bool(arguments) and all(
        isinstance(each, dict) and each.get("type") in _TYPES and each.keys() <= _SCHEMA_KEYS
        for each in arguments.values()
    )
