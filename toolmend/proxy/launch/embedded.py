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
from mitmproxy.addons import default_addons
from mitmproxy.addons.script import ScriptLoader
from mitmproxy.exceptions import OptionsError
from mitmproxy.master import Master
from mitmproxy.options import Options
from mitmproxy.proxy.server_hooks import ServerConnectionHookData
from mitmproxy.utils.human import format_address

from toolmend.proxy.addon import Toolmend
from toolmend.proxy.compat.upstream_proxy import Onward
from toolmend.proxy.flows import appending
from toolmend.proxy.launch import child_env
from toolmend.proxy.launch.process import ignore_cancelled_connections
from toolmend.proxy.launch.tls_hosts import Hosts
from toolmend.proxy.launch.upstream_proxy import OuterProxies
from toolmend.proxy.reporting.run_summary import Summary
from toolmend.report import cause_of


class StartError(Exception):
    """Its message is for the user."""


@contextmanager
def private_proxy(
    settings: Sequence[str], inherited: Mapping[str, str], log: logging.Handler | None = None
) -> Iterator[tuple[dict[str, str], Summary]]:
    """Give the environment for a program, and the summary, which is complete once the block has been left.

    `settings` are mitmproxy's options, as NAME=VALUE. The certificate authority is new, and is deleted at the end.
    """
    try:
        outer = OuterProxies(inherited)
    except ValueError as error:
        raise StartError(str(error)) from None
    ignore_cancelled_connections()
    toolmend, summary = Toolmend(), Summary()
    watch = _Watch(summary)
    addons = [toolmend, Hosts(toolmend, summary), *([Onward(outer)] if outer.by_scheme else []), watch]
    with TemporaryDirectory(prefix="toolmend-") as folder, _logging_to(watch, *filter(None, [log])):
        roots, bundle = Path(folder, "roots.pem"), Path(folder, "bundle.pem")
        roots.write_text(child_env.trusted_roots(inherited))
        own = ["listen_host=127.0.0.1", "listen_port=0", f"confdir={folder}", f"ssl_verify_upstream_trusted_ca={roots}"]
        thread = threading.Thread(target=_run, args=[addons, [*own, *settings], watch], name="proxy")
        thread.start()
        try:
            url = watch.started.result()
            bundle.write_text(roots.read_text() + child_env.own_root())
            yield child_env.for_command(inherited, url, bundle), summary
        finally:
            watch.is_wanted = False
            with suppress(RuntimeError):  # It has ended already.
                ctx.master.shutdown()
            thread.join()


class _Watch(logging.Handler):
    """A log handler and an addon. The terminal is the program's, so trouble is kept for the summary."""

    def __init__(self, summary: Summary) -> None:
        super().__init__(logging.WARNING)
        self.started: Future[str] = Future()
        self.is_wanted = True
        self._summary = summary

    def emit(self, record: logging.LogRecord) -> None:
        message = record.getMessage().removeprefix("toolmend").lstrip(": ")
        if record.levelno >= logging.ERROR and record.name != appending.logger.name:  # A full disk stops nothing.
            self.fail(message)
        self._summary.problems.add(message)

    def fail(self, cause: str) -> None:
        if not self.started.done():
            self.started.set_exception(StartError(cause))

    def ended(self, cause: str) -> None:
        """Unasked. The command may have failed of it and exited by now."""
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
        self._summary.problems.add(f"cannot connect to {format_address(data.server.address)}: {data.server.error}")

    def _ready(self) -> None:
        if not self.started.done():
            address = ctx.master.addons.get("proxyserver").listen_addrs()[0]
            self.started.set_result(f"http://{format_address(address)}")


def _run(addons: Sequence[object], settings: Sequence[str], watch: _Watch) -> None:
    try:
        asyncio.run(_serve(addons, settings, watch))
    except OptionsError as error:
        watch.fail(str(error))
        watch.ended("an option was refused")
    except SystemExit:
        watch.ended("mitmproxy exited")
    except Exception as error:
        watch.ended(cause_of(error))
    finally:
        watch.fail("the proxy did not start")


async def _serve(addons: Sequence[object], settings: Sequence[str], watch: _Watch) -> None:
    master = Master(Options())
    for addon in default_addons():
        # Ours stand where scripts do: before the savers, which must get redacted flows.
        master.addons.add(*addons if isinstance(addon, ScriptLoader) else [addon])
    master.options.set(*settings)
    try:
        await master.run()
        if watch.is_wanted:
            watch.ended("it was shut down")
    finally:
        # mitmproxy leaves that to the end of the process. Until then clients would connect, and wait for ever.
        for server in master.addons.get("proxyserver").servers:
            if server.is_running:
                await server.stop()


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
