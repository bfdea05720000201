"""Tools by prompt, for a model or a server with no tool support."""

from toolmend.prompt.request import Told, put_tools_in_prompt

__all__ = ["Told", "put_tools_in_prompt"]
