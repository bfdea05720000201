"""mitmweb, for `--web`. It runs in this process, so it needs no command on the PATH."""

import asyncio
import signal
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from tempfile import TemporaryDirectory

from mitmproxy import http

from toolmend.proxy.compat import misc, probe
from toolmend.proxy.launch.process import reserved_port
from toolmend.proxy.reporting import view
from toolmend.proxy.reporting.rows import Rows
from toolmend.proxy.reporting.turn import Turn


@contextmanager
def web_settings() -> Iterator[list[str]]:
    """mitmweb's options, as NAME=VALUE. It makes up a token of its own.

    No browser is started, since other users could read the token in its command line. With the column of paths, that
    of comments would be too narrow to read.
    """
    probe.warn_of_missing((probe.WEB,))
    misc.keep_web_token_out_of_logs()
    with reserved_port() as port:
        yield [
            "web_host=127.0.0.1",
            f"web_port={port}",
            "web_open_browser=false",
            "web_columns=comment",
            "web_columns=time",
        ]


def invitation() -> str:
    """For the terminal alone, once mitmweb is running."""
    return f"toolmend: browse the turns at {misc.web_url()}"


def browse(flows: Mapping[http.HTTPFlow, Turn | None]) -> None:
    """Show saved flows until Ctrl-C. No proxy listens, and nothing is mended again."""
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with TemporaryDirectory(prefix="toolmend-") as folder, web_settings() as settings, suppress(KeyboardInterrupt):
        asyncio.run(_browse(flows, [*settings, "server=false", f"confdir={folder}"]))


async def _browse(flows: Mapping[http.HTTPFlow, Turn | None], settings: list[str]) -> None:
    master = misc.new_master([_Saved(flows)], web=True)
    master.options.set(*settings)
    await master.run()


class _Saved:
    def __init__(self, flows: Mapping[http.HTTPFlow, Turn | None]) -> None:
        self._flows = flows

    def running(self) -> None:
        view.register()
        rows = Rows()
        for flow, turn in self._flows.items():
            rows.write(flow, turn)
        misc.add_to_flow_list(list(self._flows))
        print(f"{invitation()} until you press Ctrl-C", file=sys.stderr, flush=True)
