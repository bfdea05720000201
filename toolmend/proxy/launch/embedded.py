"""The proxy of `toolmend run`. It is a thread of that process, so it cannot outlive it."""

import asyncio
import logging
import sys
import threading
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from mitmproxy import ctx
from mitmproxy.exceptions import OptionsError
from mitmproxy.proxy.server_hooks import ServerConnectionHookData

from toolmend.mend.failures import explained
from toolmend.proxy import disk
from toolmend.proxy.addon import Toolmend
from toolmend.proxy.compat import misc
from toolmend.proxy.launch import child_env
from toolmend.proxy.launch.process import ignore_cancelled_connections
from toolmend.proxy.launch.tls_hosts import TlsHosts
from toolmend.proxy.launch.upstream_proxy import UpstreamProxies
from toolmend.proxy.reporting import publisher
from toolmend.proxy.reporting.run_summary import Summary
from toolmend.report import cause_of


class StartError(Exception):
    """Its message is for the user."""


@contextmanager
def private_proxy(
    settings: Sequence[str], inherited: Mapping[str, str], log: logging.Handler | None = None, *, web: bool = False
) -> Iterator[tuple[dict[str, str], Summary]]:
    """Give the environment for a program, and the summary, which is complete once the block has been left.

    `settings` are mitmproxy's options, as NAME=VALUE. The certificate authority is new, and is deleted at the end.
    With `web`, the proxy is mitmweb.
    """
    try:
        upstream_proxies = UpstreamProxies(inherited)
    except ValueError as error:
        raise StartError(str(error)) from None
    ignore_cancelled_connections()
    toolmend = Toolmend()
    toolmend.access.is_private = True
    summary = Summary()
    monitor = _Monitor(summary)
    addons = [toolmend, TlsHosts(toolmend, summary)]
    if upstream_proxies.by_scheme:
        from toolmend.proxy.compat.upstream_proxy import ProxyChaining

        addons.append(ProxyChaining(upstream_proxies))
    if web:
        from toolmend.proxy.reporting.rows import Rows

        addons.append(Rows())
    addons.append(monitor)
    with TemporaryDirectory(prefix="toolmend-") as folder, _logging_to(monitor, *filter(None, [log])):
        roots = Path(folder, "roots.pem")
        bundle = Path(folder, "bundle.pem")
        roots.write_text(child_env.trusted_roots(inherited))
        own = ["listen_host=127.0.0.1", "listen_port=0", f"confdir={folder}", f"ssl_verify_upstream_trusted_ca={roots}"]
        thread = threading.Thread(target=_run, args=[addons, [*own, *settings], monitor, web], name="proxy")
        thread.start()
        try:
            url = monitor.started.result()
            bundle.write_text(roots.read_text() + misc.root_certificate())
            yield child_env.for_command(inherited, url, bundle), summary
        finally:
            monitor.is_wanted = False
            with suppress(RuntimeError):  # It has ended already.
                ctx.master.shutdown()
            thread.join()


class _Monitor(logging.Handler):
    """A log handler and an addon. The terminal is the program's, so trouble is kept for the summary."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(logging.WARNING)
        self.started: Future[str] = Future()
        self.is_wanted = True
        self._summary = summary

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().removeprefix("toolmend").lstrip(": ")
        if record.levelno >= logging.ERROR and record.name != disk.logger.name:  # A full disk stops nothing.
            self.fail(message)
        if record.name != publisher.logger.name:  # The summary has the reports themselves.
            self._summary.problems.add(message)

    def fail(self, cause: str) -> None:
        if not self.started.done():
            self.started.set_exception(StartError(cause))

    def ended(self, cause: str) -> None:
        """The proxy stopped by itself. The command may have failed because of that, and exited by now."""
        if not self.started.done():
            self.fail(f"the proxy did not start: {cause}")
        elif not self.started.exception():
            message = f"toolmend: the proxy has stopped, so the command's requests fail: {cause}"
            logging.getLogger(__name__).error("%s", message)
            with suppress(OSError):
                print(message, file=sys.stderr, flush=True)

    def running(self) -> None:
        # By then the later addons have had this hook too, and there is a certificate authority.
        asyncio.get_running_loop().call_soon(self._ready)

    def server_connect_error(self, data: ServerConnectionHookData) -> None:
        address = misc.format_address(data.server.address)
        self._summary.problems.add(f"cannot connect to {address}: {explained(str(data.server.error))}")

    def _ready(self) -> None:
        if not self.started.done():
            self.started.set_result(f"http://{misc.listeners()[0].address}")


def _run(addons: Sequence[object], settings: Sequence[str], monitor: _Monitor, web: bool) -> None:
    try:
        asyncio.run(_serve(addons, settings, monitor, web))
    except OptionsError as error:
        monitor.fail(str(error))
        monitor.ended("an option was refused")
    except SystemExit:
        monitor.ended("mitmproxy exited")
    except Exception as error:
        monitor.ended(cause_of(error))
    finally:
        monitor.fail("the proxy did not start")


async def _serve(addons: Sequence[object], settings: Sequence[str], monitor: _Monitor, web: bool) -> None:
    master = misc.new_master(addons, web=web)
    master.options.set(*settings)
    if monitor.started.done():  # An option was wrong.
        return
    try:
        await master.run()
        if monitor.is_wanted:
            monitor.ended("it was shut down")
    finally:
        # mitmproxy leaves that to the end of the process. Until then clients would connect, and wait for ever.
        await misc.stop_listening(master)


@contextmanager
def _logging_to(*handlers: logging.Handler) -> Iterator[None]:
    root = logging.getLogger()
    before = root.level
    root.setLevel(min(handler.level for handler in handlers))
    root.handlers += handlers
    try:
        yield
    finally:
        root.setLevel(before)
        for handler in handlers:
            root.removeHandler(handler)
