"""A Messages request under `tools: prompt`."""

from toolmend import jsonio
from toolmend.wire.anthropic.request import is_tool_change
from toolmend.wire.layout import Layout


class AnthropicLayout(Layout):
    tool_fields = ("tools", "tool_choice", "mcp_servers")
    system_field = "system"

    def remove_tools(self) -> list[str]:
        removed = super().remove_tools()
        for message in jsonio.objects(self.body["messages"]):
            changes = [each for each in jsonio.objects(message.get("content")) if is_tool_change(each)]
            if changes:
                removed += [each["type"] for each in changes]
                message["content"] = [each for each in message["content"] if not is_tool_change(each)]
                if not message["content"]:
                    self.body["messages"].remove(message)
        return list(dict.fromkeys(removed))

    def add_system(self, text: str) -> None:
        self.body[self.system_field] = self._appended(self.body.get(self.system_field), text)
