"""Move media to where the server takes them, or put a note in their place, so that the conversation can go on."""

import re
from collections import defaultdict
from itertools import count, islice

from toolmend import jsonio
from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.wire.history import BlockHistory
from toolmend.wire.media import Medium
from toolmend.wire.protocol import WireProtocol

RULE = "drop_media"
MOVE_RULE = "move_result_media"
LABEL_RULE = "label_media"
_PICTURE_STARTS = {"iVBORw0KGg": "png", "/9j/": "jpeg", "R0lGOD": "gif", "UklGR": "webp"}  # In Base64.
_NOT_IN_A_NAME = re.compile(r"[^A-Za-z0-9()\[\]-]+")
_NAMES = {"image": "An image", "audio": "A sound recording", "video": "A video", "file": "A file"}


def drop_media(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """Without tools, the last turn keeps its media: someone who asks what a picture shows needs the error."""
    kinds = plan.rules.history.get(RULE)
    if not kinds:
        return
    for medium in protocol.media(body):
        if medium.kind in kinds and (plan.tool_config.tools or _is_answered(protocol, body, medium)):
            name = _NAMES[medium.kind]
            note = f"[{name} was left out here, because this model cannot take it.]"
            medium.replace(note)
            place = f"{protocol.history.key}[{medium.place}]"
            plan.report.repaired(RULE, place, f"{name.lower()} was replaced by a note", None, note)


def move_result_media(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """Many servers take media only from the user, so those of a tool follow its results in a user's turn."""
    if MOVE_RULE not in plan.rules.history:
        return
    history = protocol.history(body)
    messages = body[history.key]
    returned = [each for each in protocol.media(body) if each.in_result]
    moved: defaultdict[int, list[Json]] = defaultdict(list)
    result_places = {item.place for item in history.items if item.kind == "result"}
    for medium in returned:
        last = next(place for place in count(medium.place) if place + 1 not in result_places)
        moved[last].append(dict(medium.node))
        medium.replace(f"[{_NAMES[medium.kind]} that the tool returned follows.]")
    for place in sorted(moved, reverse=True):
        if isinstance(history, BlockHistory):
            messages[place][history.blocks_key] += moved[place]
        else:
            messages.insert(place + 1, {"role": "user", "content": moved[place]})
    if returned:
        summary = f"{len(returned)} media were moved from results to the user's turn"
        plan.report.repaired(MOVE_RULE, history.key, summary)


def label_media(protocol: WireProtocol, body: Json, plan: Plan) -> None:
    """Give each picture the type that its bytes have, and each document a name that Bedrock takes."""
    if LABEL_RULE not in plan.rules.history:
        return
    for medium in protocol.media(body):
        before = jsonio.dumps(medium.node)
        if medium.kind in ("image", "file"):
            _label(medium.node)
        if jsonio.dumps(medium.node) != before:
            place = f"{protocol.history.key}[{medium.place}]"
            plan.report.repaired(LABEL_RULE, place, "the type or the name of a medium was corrected")


def _label(node: Json) -> None:
    data = jsonio.string(node, "data") or jsonio.string(jsonio.child(node, "source"), "bytes")
    for key, value in node.items():
        if isinstance(value, dict):
            _label(value)
        elif not isinstance(value, str):
            continue
        elif key == "name":
            node[key] = _NOT_IN_A_NAME.sub(" ", value).strip() or "document"
        elif value.startswith("data:image/") and (found := _picture_type(value.partition(",")[2])):
            node[key] = f"data:image/{found};{value.partition(';')[2]}"
        elif key in ("media_type", "mime_type", "mimeType", "format") and (found := _picture_type(data)):
            node[key] = found if key == "format" else f"image/{found}"


def _picture_type(base64: str) -> str:
    return next((name for start, name in _PICTURE_STARTS.items() if base64.startswith(start)), "")


def _is_answered(protocol: WireProtocol, body: Json, medium: Medium) -> bool:
    history = protocol.history(body)
    later = islice(enumerate(body[history.key]), medium.place + 1, None)
    return any(item.side == "model" for place, message in later for item in history.read(message, place))
