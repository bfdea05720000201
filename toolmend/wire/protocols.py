"""The protocols, and the paths that pick them."""

from collections.abc import Callable
from urllib.parse import unquote

from toolmend.wire.anthropic import ANTHROPIC
from toolmend.wire.bedrock import BEDROCK
from toolmend.wire.bedrock.invoke import INVOKE_MODEL
from toolmend.wire.chat import CHAT
from toolmend.wire.gemini import GEMINI
from toolmend.wire.ollama import OLLAMA
from toolmend.wire.protocol import Endpoint, WireProtocol
from toolmend.wire.responses import RESPONSES

PROTOCOLS: dict[str, WireProtocol] = {
    each.name: each for each in (CHAT, RESPONSES, ANTHROPIC, GEMINI, OLLAMA, BEDROCK, INVOKE_MODEL)
}


def protocol_for(target: str) -> WireProtocol | None:
    """The protocol that a path speaks. `target` may have a query."""
    path = plain_path(target)
    return next((each for each in PROTOCOLS.values() if each.path.search(path)), None)


def gateway_endpoint(target: str) -> Endpoint | None:
    """What the gateway serves at a path. `target` may have a query."""
    path = unquote(target.partition("?")[0]).rstrip("/")
    for protocol in PROTOCOLS.values():
        if endpoint := protocol.gateway_endpoint(path):
            return endpoint
    return None


def edit_body(body: bytes, edit: Callable[[bytes], bytes]) -> bytes:
    """Apply `edit`, which replaces text, to a body of any kind. One with lengths or checksums stays valid."""
    for protocol in PROTOCOLS.values():
        if edited := protocol.edit_binary(body, edit):
            return edited
    return edit(body)


def plain_path(target: str) -> str:
    """Without the query and a last slash, and with its colons unescaped."""
    return target.partition("?")[0].rstrip("/").replace("%3A", ":").replace("%3a", ":")
