"""Tools by prompt, for a model or a server with no tool support."""

from toolmend.prompt.pointer import with_pointer
from toolmend.prompt.request import put_tools_in_prompt

__all__ = ["put_tools_in_prompt", "with_pointer"]
