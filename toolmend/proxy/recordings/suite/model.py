"""The model that one test talks to: its recordings, or the real upstream while it is being recorded."""

import ssl
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

from toolmend.mend.mender import Mender
from toolmend.proxy.disk import replace_file
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.in_process import offline_transport
from toolmend.proxy.recordings.match_rules import MatchRules
from toolmend.proxy.recordings.offline import OfflineModel
from toolmend.proxy.recordings.suite.shared_proxy import SharedProxy

_SECONDS_FOR_A_SLOW_MODEL = 600


class RecordedModel:
    """The proxy is started only if the test asks for it. Raises UnreadableFlows."""

    def __init__(
        self, files: Sequence[Path], rules: MatchRules, mender: Mender, start_proxy: Callable[[], SharedProxy]
    ) -> None:
        self._files = files
        self._rules = rules
        self._mender = mender.anew()
        self._start_proxy = start_proxy
        self._proxy: SharedProxy | None = None
        self.model = OfflineModel(files, self._mender, rules)

    def proxy(self) -> SharedProxy:
        self._proxy = self._start_proxy()
        self._proxy.switch(
            toolmend_replay=[*map(str, self._files)],
            toolmend_match="order" if self._rules.in_order else "exact",
            toolmend_ignore=[each.pattern for each in self._rules.ignored],
        )
        return self._proxy

    def client_options(self) -> dict[str, Any]:
        return {"transport": offline_transport(self.model, self._mender), "trust_env": False}

    def finish(self, *, passed: bool) -> None:
        if self._proxy:
            self._proxy.switch()


class LiveModel:
    """Records to a draft, so that a test which fails costs no older recording, and no other test reads half a file."""

    def __init__(self, file: Path, proxy: SharedProxy) -> None:
        self._file = file
        self._proxy = proxy
        self._draft = proxy.folder / f"draft{file.suffix}"
        self._draft.unlink(missing_ok=True)  # A test that sends nothing must not get the last one's flows.
        proxy.switch(**proxy.recording_options(self._draft))

    def proxy(self) -> SharedProxy:
        return self._proxy

    def client_options(self) -> dict[str, Any]:
        trust = ssl.create_default_context(cafile=self._proxy.certificate)
        return {"proxy": self._proxy.url, "verify": trust, "trust_env": False, "timeout": _SECONDS_FOR_A_SLOW_MODEL}

    def finish(self, *, passed: bool) -> None:
        """Raises RuntimeError, OSError, or UnreadableFlows if the test sent no request."""
        self._proxy.switch()
        if not passed:
            return
        data = self._draft.read_bytes()
        FlowFile.parse(self._file, data)
        self._file.parent.mkdir(parents=True, exist_ok=True)
        replace_file(self._file.resolve(), data)
