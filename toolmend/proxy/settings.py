"""The addon's options, and the rules that they lead to, kept up to date with the files."""

import logging
import math
import time
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mitmproxy.addonmanager import Loader

from toolmend.mend.mender import Mender
from toolmend.mend.retry.attempts import MOST_RETRIES, NO_SECOND_REQUESTS, SecondRequests
from toolmend.proxy.compat import probe
from toolmend.proxy.compat.misc import undeclared_options
from toolmend.proxy.disk import end_last_line
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.report import printable
from toolmend.rules.loader import Stamp, is_being_replaced, stamp
from toolmend.rules.source import RuleError, suggestion
from toolmend.rules.validate import SHIPPED

logger = logging.getLogger(__name__)

# All are strings: mitmproxy drops a script without a word when a typed option gets a bad value.
OPTIONS = {
    "toolmend_rules": "A folder of rule files that add to the shipped ones and override them by name.",
    "toolmend_provider": "Use this provider's rules for all LLM traffic.",
    "toolmend_record": "Record the traffic to this file, as .yaml, .har or .mitm. A + before its name appends.",
    "toolmend_report": "Append the report of each exchange to this file, as JSON Lines.",
    "toolmend_mode": "'mend', or 'observe' to report and change nothing.",
    "toolmend_match": "How a recording is chosen: 'exact', by its request, or 'order', as recorded.",
    "toolmend_stall": "Seconds that an upstream may be silent while part of its reply is held.",
    "toolmend_retries": "How often the model is asked again after a reply that no repair can save. Rules say if unset.",
    "toolmend_refit": "'true', or 'false' to never send a refused request again.",
}
LIST_OPTIONS = {
    "toolmend_upstream": "NAME=URL: the address that the gateway uses for this provider.",
    "toolmend_ignore": "A regular expression for text that may differ between a request and its recording.",
    "toolmend_replay": "A file or folder of recordings to answer from. Nothing then reaches the network.",
}
STALL_SECONDS = 280.0  # Node and several agents give up after 300.
_MODES = ("mend", "observe")
_SHIPPED_CHECK_SECONDS = 5.0  # A look at all of them costs as much as a request.


class SettingsError(Exception):
    pass


def declare(loader: Loader) -> None:
    for name, help_text in OPTIONS.items():
        loader.add_option(name, str, "", help_text)
    for name, help_text in LIST_OPTIONS.items():
        loader.add_option(name, Sequence[str], [], help_text)


class LiveRules:
    """Reads the rule files again when they change. A broken edit keeps the last good rules."""

    def __init__(self, folder: str, provider: str, second_requests: SecondRequests | None = None) -> None:
        self._folder = Path(folder).expanduser() if folder else None
        self._shipped = stamp(SHIPPED)
        self._checked = time.monotonic()
        self._stamp = self._look()
        self.mender = Mender(self._folder, provider or None)
        self.mender.second_requests = second_requests or SecondRequests()
        self.error = ""

    def current(self) -> Mender:
        try:
            now = self._look()
            if now != self._stamp and not is_being_replaced(self._stamp, now):
                self._reload(now)
        except (RuleError, ValueError) as error:
            if self.error != str(error):
                logger.error("toolmend: the last good rules stay in force: %s", printable(str(error)))
            self.error = str(error)
        return self.mender

    def _reload(self, seen: Stamp) -> None:
        book = self.mender.book
        before = self._stamp
        self._stamp = seen
        self.mender.reload()
        if is_being_replaced(seen, self._look()):  # A file went while they were being read.
            self.mender.book = book
            self._stamp = before
            return
        self.error = ""
        logger.info("toolmend: rules reloaded")

    def _look(self) -> Stamp:
        if time.monotonic() - self._checked > _SHIPPED_CHECK_SECONDS:
            self._shipped = stamp(SHIPPED)
            self._checked = time.monotonic()
        if not self._folder:
            return self._shipped
        return self._shipped + stamp(self._folder)


@dataclass(frozen=True)
class Settings:
    rules: LiveRules
    report_file: Path | None = None
    observing: bool = False
    replay_paths: tuple[Path, ...] = ()
    match_rules: MatchRules = field(default_factory=MatchRules)
    upstreams: tuple[str, ...] = ()
    stall_seconds: float = STALL_SECONDS

    @classmethod
    def read(cls, options: Any) -> "Settings":
        """Raises SettingsError, whose message is for the user."""
        for name in undeclared_options(options):
            if name.startswith("toolmend"):
                known = [each for each in options.keys() if each.startswith("toolmend")]  # noqa: SIM118
                raise SettingsError(f"unknown option '{name}'{suggestion(name, known)}")
        mode = options.toolmend_mode or "mend"
        if mode not in _MODES:
            raise SettingsError(f"unknown toolmend_mode '{mode}'{suggestion(mode, _MODES)}")
        if options.stream_large_bodies:
            raise SettingsError("stream_large_bodies sends requests on before they can be repaired; leave it unset")
        report_file = Path(options.toolmend_report).expanduser() if options.toolmend_report else None
        try:
            if report_file:
                report_file.touch(mode=0o600)
                report_file.open("ab").close()
                end_last_line(report_file)
            return cls(
                rules=LiveRules(options.toolmend_rules, options.toolmend_provider, _second_requests(options)),
                report_file=report_file,
                observing=mode == "observe",
                replay_paths=tuple(map(Path, options.toolmend_replay)),
                match_rules=MatchRules.parse(options.toolmend_match, options.toolmend_ignore),
                upstreams=tuple(options.toolmend_upstream),
                stall_seconds=_stall(options.toolmend_stall),
            )
        except OSError as error:
            raise SettingsError(f"cannot write to {error.filename}: {error.strerror}") from None
        except (RuleError, ValueError) as error:
            raise SettingsError(str(error)) from None


def _second_requests(options: Any) -> SecondRequests:
    retries = options.toolmend_retries
    if retries not in ("", *map(str, range(MOST_RETRIES + 1))):
        raise SettingsError(f"toolmend_retries must be a whole number from 0 to {MOST_RETRIES}, not '{retries}'")
    refit = options.toolmend_refit.lower() or "true"
    if refit not in ("true", "false"):
        raise SettingsError(f"toolmend_refit must be true or false, not '{options.toolmend_refit}'")
    if options.toolmend_mode == "observe" or not probe.SECOND_REQUESTS.works:
        return NO_SECOND_REQUESTS
    return SecondRequests.chosen(int(retries) if retries else None, refit == "true")


def _stall(given: str) -> float:
    with suppress(ValueError):
        seconds = float(given or STALL_SECONDS)
        if 0 < seconds < math.inf:
            return seconds
    raise SettingsError(f"toolmend_stall must be a number of seconds above 0, not '{given}'")
