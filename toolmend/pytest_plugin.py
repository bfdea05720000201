"""Recorded flows as tests. pytest loads this in every project, so it imports nothing heavy until it is used."""

import os
import shlex
import warnings
from collections.abc import Callable, Generator, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    import httpx2

    from toolmend.mend.mender import Mender
    from toolmend.proxy.recordings.match_rules import MatchRules
    from toolmend.proxy.recordings.suite.choosing import ChosenFiles
    from toolmend.proxy.recordings.suite.model import LiveModel, RecordedModel
    from toolmend.proxy.recordings.suite.shared_proxy import SharedProxy

_FILES = pytest.StashKey[set[Path]]()
_MENDER = pytest.StashKey["Mender"]()
_PASSED = pytest.StashKey[bool]()
_NOTE_ON_FAILURE = pytest.StashKey[str]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("toolmend_flows", "Folders or files of recorded flows. Each file is a test.", type="paths")
    parser.addini("toolmend_rules", "A folder of your own toolmend rule files.")
    parser.addini("toolmend_provider", "Use this provider's rules for all recorded flows.")
    parser.addini("toolmend_match", "How a test's recording is chosen: 'exact', or 'order'.")
    parser.addini("toolmend_ignore", "Regular expressions, one a line, for text that may differ.", type="linelist")
    parser.addini("toolmend_upstream", "NAME=URL, one a line: the gateway's addresses for recording.", type="linelist")
    flags = {
        "--toolmend-update": "Save today's results in the recorded flows that differ.",
        "--toolmend-record": "Record each test that has no flow yet, against the real upstream.",
        "--toolmend-record-anew": "Record each test against the real upstream, even if it has a flow.",
    }
    for flag, about in flags.items():
        parser.getgroup("toolmend").addoption(flag, action="store_true", help=about)


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line(
        "markers", "toolmend_flows(*paths, match=, ignore=): the recordings that answer this test, and how."
    )
    config.stash[_FILES] = set()
    paths = config.getini("toolmend_flows")
    if not paths:
        return
    from toolmend.proxy.recordings.paths import UnreadableFlows, flow_files

    for path in paths:
        if not path.exists() and _may_record(config):
            continue
        if not path.exists():
            raise pytest.UsageError(f"toolmend_flows: {path} does not exist; pytest --toolmend-record makes it")
        try:
            config.stash[_FILES].update(file.resolve() for file in flow_files(path))
        except UnreadableFlows:
            continue  # Nothing has been recorded yet.
        if config.args_source == pytest.Config.ArgsSource.TESTPATHS:
            config.args.append(str(path))


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.Collector | None:
    files = parent.config.stash[_FILES]
    if files and file_path.resolve() in files:
        return Flows.from_parent(parent, path=file_path)
    return None


class Flows(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        yield Replay.from_parent(self, name="replay")


class Replay(pytest.Item):
    """The exchanges of one file are one test, since a later one may rely on what an earlier one left in memory."""

    def runtest(self) -> None:
        _import_mitmproxy()
        from toolmend.proxy.recordings.compare import PartlyReplayed, replay
        from toolmend.proxy.recordings.paths import UnreadableFlows
        from toolmend.report import printable

        update = self.config.getoption("toolmend_update")
        damage = ""
        try:
            results = replay(self.path, _mender(self.config), update=update)
        except PartlyReplayed as error:
            results = error.results
            damage = printable(f"{error}; whole exchanges replayed: {len(results)}")
        except UnreadableFlows as error:
            raise _failure(printable(str(error))) from None
        lines = [
            line
            for number, each in enumerate(results, 1)
            if each.differs
            for line in (printable(f"exchange {number}, {each.url}: {' and '.join(each.differs)} changed"), *each.diff)
        ]
        if damage:
            raise _failure("\n".join([*lines, damage]))
        if lines and not update:
            raise _failure("\n".join([*lines, "If that is right, accept it with: pytest --toolmend-update"]))

    def reportinfo(self) -> tuple[Path, int, str]:
        return self.path, 0, f"replay of {self.path.name}"


@dataclass(frozen=True)
class ReplayProxy:
    """`url` is a base URL and a proxy at once. `environment` sends a program's HTTPS through it."""

    url: str
    certificate: Path
    environment: dict[str, str]


@pytest.fixture
def toolmend_proxy(_toolmend_model: "RecordedModel | LiveModel") -> ReplayProxy:
    """An offline model at an address. It answers from the test's recordings."""
    from toolmend.proxy.launch import child_env

    with _as_failure():
        proxy = _toolmend_model.proxy()
    no_bypass = dict.fromkeys(child_env.BYPASS_VARIABLES, "")
    environment = child_env.for_command({}, proxy.url, proxy.certificate) | no_bypass
    return ReplayProxy(proxy.url, proxy.certificate, environment)


@pytest.fixture
def toolmend_client(_toolmend_model: "RecordedModel | LiveModel") -> Iterator["httpx2.Client"]:
    """The offline model in process: `OpenAI(http_client=toolmend_client)`."""
    import httpx2

    with httpx2.Client(**_toolmend_model.client_options()) as client:
        yield client


@pytest.fixture
def toolmend_async_client(_toolmend_model: "RecordedModel | LiveModel") -> "httpx2.AsyncClient":
    """`toolmend_client`, for an SDK's async client."""
    import httpx2

    # It keeps no connection, since only the test's own event loop could close one.
    return httpx2.AsyncClient(**_toolmend_model.client_options(), limits=httpx2.Limits(max_keepalive_connections=0))


@pytest.fixture
def _toolmend_model(
    request: pytest.FixtureRequest, _toolmend_start_proxy: Callable[[], "SharedProxy"]
) -> Iterator["RecordedModel | LiveModel"]:
    with _as_failure():
        model = _model_for(request, _toolmend_start_proxy)
    yield model
    with _as_failure():
        model.finish(passed=request.node.stash.get(_PASSED, False))


@pytest.fixture(scope="session")
def _toolmend_start_proxy(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[[], "SharedProxy"]]:
    _import_mitmproxy()
    from toolmend.proxy.recordings.suite import shared_proxy

    @cache
    def start() -> "SharedProxy":
        _mender(pytestconfig)
        settings = {name: [str(value)] for name, value in _rule_settings(pytestconfig).items() if value}
        settings["toolmend_upstream"] = pytestconfig.getini("toolmend_upstream")
        return running.enter_context(shared_proxy.started(tmp_path_factory.mktemp("toolmend"), settings))

    with ExitStack() as running:
        yield start


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, pytest.TestReport, pytest.TestReport]:
    report = yield
    if report.when == "call" and _NOTE_ON_FAILURE in item.stash:
        item.stash[_PASSED] = report.passed
        if report.failed:
            report.sections.append(("toolmend", item.stash[_NOTE_ON_FAILURE]))
    return report


def _model_for(request: pytest.FixtureRequest, start_proxy: Callable[[], "SharedProxy"]) -> "RecordedModel | LiveModel":
    from toolmend.proxy.recordings.suite.model import LiveModel, RecordedModel

    item = request.node
    config = item.config
    rules = _match_rules(item)
    choice = _choice(item)
    own = choice.own
    test = shlex.quote(f"{os.path.relpath(item.path, config.invocation_params.dir)}::{item.nodeid.partition('::')[2]}")
    if own and _may_record(config) and (config.getoption("toolmend_record_anew") or not own.exists()):
        item.stash[_NOTE_ON_FAILURE] = f"The test failed, so its recording was not saved to {own}"
        return LiveModel(own, start_proxy())
    if not choice.files:
        raise _failure(
            f"This test has no recording: {own} does not exist. Make it with: pytest --toolmend-record {test}"
        )
    note = "Only recordings answered this test."
    if own:
        note += f" To record it against the real upstream: pytest --toolmend-record-anew {test}"
    item.stash[_NOTE_ON_FAILURE] = note
    replaying = RecordedModel(_for_this_run(choice.files, request, rules), rules, _mender(config), start_proxy)
    for damage in replaying.model.damage:
        warnings.warn(damage, stacklevel=1)
    return replaying


def _for_this_run(files: list[Path], request: pytest.FixtureRequest, rules: "MatchRules") -> list[Path]:
    from toolmend.proxy.recordings.suite.temporary import TemporaryFolders

    own = request.getfixturevalue("tmp_path") if "tmp_path" in request.fixturenames else None
    folders = TemporaryFolders(request.getfixturevalue("tmp_path_factory"), own)
    moved = [*map(folders.moved, files)]
    if rules.in_order:
        return moved
    # A prompt may also quote such a folder, as in a log, and then it is the same in each run.
    return list(dict.fromkeys([*moved, *files]))


def _choice(item: pytest.Item) -> "ChosenFiles":
    from toolmend.proxy.recordings.suite import choosing

    root = item.config.rootpath
    for mark in item.iter_markers("toolmend_flows"):
        if mark.args:
            return choosing.for_mark([root / path for path in mark.args])
    node_id = item.nodeid
    for group in item.iter_markers("xdist_group"):  # xdist adds the group to the id.
        node_id = node_id.removesuffix(f"@{group.kwargs.get('name') or ''.join(group.args)}")
    return choosing.for_test(node_id, item.config.getini("toolmend_flows"), root / "flows")


def _match_rules(item: pytest.Item) -> "MatchRules":
    """The nearest mark's `match` wins, and each mark's `ignore` adds to the setting."""
    from toolmend.proxy.recordings.match_rules import MatchRules
    from toolmend.rules.source import as_list

    way = item.config.getini("toolmend_match")
    patterns = list(item.config.getini("toolmend_ignore"))
    for mark in reversed(list(item.iter_markers("toolmend_flows"))):
        for name in mark.kwargs.keys() - {"match", "ignore"}:
            raise _failure(f"the mark toolmend_flows takes 'match' and 'ignore', not '{name}'")
        way = mark.kwargs.get("match", way)
        patterns += as_list(mark.kwargs.get("ignore", []))
    return MatchRules.parse(way, patterns)


def _may_record(config: pytest.Config) -> bool:
    return bool(config.getoption("toolmend_record") or config.getoption("toolmend_record_anew"))


@contextmanager
def _as_failure() -> Iterator[None]:
    """The message alone, with no traceback."""
    from toolmend.proxy.recordings.paths import UnreadableFlows

    try:
        yield
    except (UnreadableFlows, RuntimeError, ValueError, OSError) as error:
        raise _failure(str(error)) from None


def _import_mitmproxy() -> None:
    """Its dependencies warn as they load, which would fail a project that makes warnings errors."""
    with warnings.catch_warnings(action="ignore"):
        import_module("mitmproxy.addons")


def _rule_settings(config: pytest.Config) -> dict[str, Any]:
    folder = config.getini("toolmend_rules")
    base = config.inipath.parent if config.inipath else config.rootpath
    return {
        "toolmend_rules": base / folder if folder else None,
        "toolmend_provider": config.getini("toolmend_provider"),
    }


def _mender(config: pytest.Config) -> "Mender":
    from toolmend.mend.mender import Mender
    from toolmend.rules.source import RuleError

    if _MENDER not in config.stash:
        settings = _rule_settings(config)
        try:
            config.stash[_MENDER] = Mender(settings["toolmend_rules"], settings["toolmend_provider"] or None)
        except (RuleError, ValueError) as error:
            raise _failure(str(error)) from None
    return config.stash[_MENDER]


def _failure(message: str) -> BaseException:
    return pytest.fail.Exception(message, pytrace=False)
