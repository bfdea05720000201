"""A Messages request under `tools: prompt`."""

from toolmend.wire.layout import Layout


class AnthropicLayout(Layout):
    tool_fields = ("tools", "tool_choice", "mcp_servers")
    system_field = "system"

    def add_system(self, text: str) -> None:
        self.body[self.system_field] = self._appended(self.body.get(self.system_field), text)
