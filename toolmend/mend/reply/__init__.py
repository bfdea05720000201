"""The repairs of a reply."""

from toolmend.mend.reply.stream import ReplyStream

__all__ = ["ReplyStream"]
