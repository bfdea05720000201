"""The script that the pytest plugin hands to mitmdump. It opens connections only while a test is being recorded."""

import asyncio
import json
import logging
import time
from pathlib import Path

from mitmproxy import ctx, http
from mitmproxy.exceptions import OptionsError
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from toolmend.jsonio import Json
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.disk import forget_failures
from toolmend.proxy.endpoints import is_for_the_proxy
from toolmend.proxy.recordings.suite.shared_proxy import OPTIONS_FILE, SWITCH_PATH

_BETWEEN_TESTS: Json = {"save_stream_file": None, "toolmend_replay": [], "toolmend_match": "", "toolmend_ignore": []}
_LAST_REPLY_SECONDS = 5
_NO_NETWORK = "toolmend opens no connection, since no test is being recorded"


class Switch(logging.Handler):
    """A log handler and an addon. An error, such as a full disk, is reported to the test during which it came."""

    def __init__(self, toolmend: Toolmend) -> None:
        super().__init__(logging.ERROR)
        self._toolmend = toolmend
        self._open: set[http.HTTPFlow] = set()
        self._errors: list[str] = []
        logging.getLogger("toolmend").addHandler(self)

    def emit(self, record: logging.LogRecord) -> None:
        self._errors.append(record.getMessage())

    def server_connect(self, data: ServerConnectionHookData) -> None:
        if not ctx.options.save_stream_file:
            data.server.error = _NO_NETWORK

    async def request(self, flow: http.HTTPFlow) -> None:
        if flow.request.path == SWITCH_PATH and is_for_the_proxy(flow):
            await self._switch()
            is_sound = self._toolmend.settings and not self._errors
            flow.response = http.Response.make(200 if is_sound else 500, "\n".join(self._errors))
            self._errors.clear()
            forget_failures()
        elif ctx.options.save_stream_file:
            self._open.add(flow)
        elif not ctx.options.toolmend_replay:  # A connection of the last recording may still be open.
            flow.response = http.Response.make(502, _NO_NETWORK)

    def response(self, flow: http.HTTPFlow) -> None:
        self._open.discard(flow)

    def error(self, flow: http.HTTPFlow) -> None:
        self._open.discard(flow)

    async def _switch(self) -> None:
        """A client may have its whole reply a moment before the flow ends."""
        deadline = time.monotonic() + _LAST_REPLY_SECONDS
        while self._open and time.monotonic() < deadline:
            await asyncio.sleep(0.01)
        self._open.clear()
        options = json.loads(Path(ctx.options.confdir, OPTIONS_FILE).read_bytes())
        try:
            ctx.options.update(**_BETWEEN_TESTS | options, save_stream_filter=f"!~u {SWITCH_PATH}$")
        except OptionsError as error:
            self._errors.append(str(error))


_toolmend = Toolmend()
addons = [Switch(_toolmend), _toolmend]
