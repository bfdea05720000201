"""Put a note in place of media that the server would refuse, so that the conversation can go on."""

from itertools import islice

from toolmend.jsonio import Json
from toolmend.mend.plan import Plan
from toolmend.wire.media import Medium
from toolmend.wire.protocol import WireProtocol

RULE = "drop_media"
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


def _is_answered(protocol: WireProtocol, body: Json, medium: Medium) -> bool:
    history = protocol.history(body)
    later = islice(enumerate(body[history.key]), medium.place + 1, None)
    return any(item.side == "model" for place, message in later for item in history.read(message, place))
