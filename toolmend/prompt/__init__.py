"""Tools by prompt, for a model or a server with no tool support."""

from toolmend.prompt.request import PromptInfo, put_tools_in_prompt

__all__ = ["PromptInfo", "put_tools_in_prompt"]
