"""What an upstream wants back with its calls and reasoning, and where that waits until the next request."""

from base64 import b64decode, b64encode
from typing import Any, NamedTuple

from toolmend import jsonio
from toolmend.bridge.errors import Untranslatable
from toolmend.calls import is_our_id, make_id
from toolmend.jsonio import Json
from toolmend.mend.memory import Memory

REASONING = "reasoning_content"
_BLOCKS = "blocks:"


class Seal(NamedTuple):
    """`key` is the name under which the upstream takes its reasoning back. `signature` is for the next call."""

    key: str = REASONING
    signature: str = ""


class Signatures:
    """A seal travels with the client, in a slot of its protocol. The cache serves clients that drop it."""

    def __init__(self, memory: Memory, host: str) -> None:
        self._memory = memory
        self._host = host
        self._mark = f"toolmend:{make_id(host)}:"

    def write(self, seal: Seal) -> str:
        return f"{self._mark}{seal.key}:{seal.signature}"

    def read(self, written: str) -> Seal | None:
        """None for what another provider or host wrote, which this one would refuse."""
        key, _, signature = written.removeprefix(self._mark).partition(":")
        if written.startswith(self._mark) and key in ("", "reasoning", REASONING):
            return Seal(key, signature)
        return None

    def keep(self, call_id: str, name: str, arguments: Any, signature: str) -> None:
        self._memory.keep_signature(self._host, call_id, name, _telling(call_id, arguments), signature)

    def recall(self, call_id: str, name: str, arguments: Any) -> str:
        return self._memory.signature(self._host, call_id, name, _telling(call_id, arguments)) or ""

    def keep_issued(self, call_id: str, name: str) -> None:
        """Note that the upstream made this id, and so takes it back."""
        self._memory.keep_signature(self._host, call_id, name, ["issued"], call_id)

    def was_issued(self, call_id: str, name: str) -> bool:
        return bool(self._memory.signature(self._host, call_id, name, ["issued"]))

    def keep_item(self, item: Json) -> None:
        """Keep an output item, to which a later request to any upstream may refer by its id."""
        self._memory.keep_signature("", item["id"], "", ["item"], jsonio.text(item))

    def item(self, item_id: str) -> Json | None:
        kept = self._memory.signature("", item_id, "", ["item"])
        return jsonio.loads(kept) if kept else None


def pack(blocks: list[Json]) -> str:
    """Blocks of reasoning that the upstream wants back, as the signature of the call that follows them."""
    return _BLOCKS + b64encode(jsonio.dumps(blocks)).decode() if blocks else ""


def is_packed(signature: str) -> bool:
    return signature.startswith(_BLOCKS)


def unpack(signature: str, *types: str) -> list[Json]:
    """Nothing for a signature that `pack` did not make. With `types`, other protocols' blocks are left out."""
    if not is_packed(signature):
        return []
    try:
        blocks = jsonio.objects(jsonio.loads(b64decode(signature.removeprefix(_BLOCKS))))
    except ValueError:
        raise Untranslatable("The signature of past reasoning is damaged.") from None
    return [block for block in blocks if not types or block.get("type") in types]


def _telling(call_id: str, arguments: Any) -> Any:
    """An id of ours names one call, even if the client has since filled in defaults. Others may recur."""
    return None if is_our_id(call_id) else arguments
