"""A model's reasoning as the `thoughtSignature` of its call.

Gemini's clients must send that back, whereas they get thoughts only on request, and Gemini CLI drops them.
"""

from base64 import b64encode, urlsafe_b64decode

from toolmend import jsonio


def write(thought: str, sealed: str) -> str:
    return b64encode(jsonio.dumps([thought, sealed])).decode()


def read(signature: str) -> tuple[str, str]:
    """What `write` was given. Any other signature comes back as the seal, which no upstream then takes for its own."""
    try:
        unpacked = jsonio.loads(urlsafe_b64decode(signature + "=="))
    except ValueError:
        return "", signature
    match unpacked:
        case [str(thought), str(sealed)]:
            return thought, sealed
    return "", signature
