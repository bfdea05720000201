"""Recorded flows as tests. pytest loads this in every project, so it imports nothing heavy until it is used."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

if TYPE_CHECKING:
    from toolmend.mend.mender import Mender

_FILES = pytest.StashKey[set[Path]]()
_MENDER = pytest.StashKey["Mender"]()


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.addini("toolmend_flows", "Folders or files of recorded flows. Each file is a test.", type="paths")
    parser.addini("toolmend_rules", "A folder of your own toolmend rule files.")
    parser.addini("toolmend_provider", "Use this provider's rules for all recorded flows.")
    parser.getgroup("toolmend").addoption(
        "--toolmend-update", action="store_true", help="Save today's results in the recorded flows that differ."
    )


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "toolmend_flows(*paths): the recordings that toolmend_proxy answers from.")
    config.stash[_FILES] = set()
    paths = config.getini("toolmend_flows")
    if not paths:
        return
    from toolmend.proxy.flows.paths import UnreadableFlows, flow_files

    for path in paths:
        if not path.exists():
            raise pytest.UsageError(f"toolmend_flows: {path} does not exist")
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
        from toolmend.proxy.flows.compare import PartlyReplayed, replay
        from toolmend.proxy.flows.paths import UnreadableFlows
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
def toolmend_proxy(request: pytest.FixtureRequest, _toolmend_proxies: Callable[..., ReplayProxy]) -> ReplayProxy:
    """An offline model. It answers from the paths of the test's `toolmend_flows` mark, or else of that setting."""
    paths = request.config.getini("toolmend_flows")
    mark = request.node.get_closest_marker("toolmend_flows")
    if mark:
        paths = [request.config.rootpath / path for path in mark.args]
    if not paths:
        raise _failure(
            "toolmend_proxy has no recordings: set toolmend_flows in pytest's configuration, or use the mark"
        )
    return _toolmend_proxies(*paths)


@pytest.fixture(scope="session")
def _toolmend_proxies(
    pytestconfig: pytest.Config, tmp_path_factory: pytest.TempPathFactory
) -> Iterator[Callable[..., ReplayProxy]]:
    """Starting a proxy takes seconds, so tests that name the same recordings share one."""
    _import_mitmproxy()
    from toolmend.proxy.flows.files import FlowFile
    from toolmend.proxy.flows.paths import UnreadableFlows, flow_files
    from toolmend.proxy.launch import child_env, process

    @cache
    def start(*paths: Path) -> ReplayProxy:
        folder = tmp_path_factory.mktemp("toolmend")
        settings = [
            ("confdir", folder),
            *_rule_settings(pytestconfig).items(),
            *(("toolmend_replay", each) for each in paths),
        ]
        arguments = [part for name, value in settings if value for part in ("--set", f"{name}={value}")]
        try:
            # mitmproxy listens for a moment before it gives up on a bad file, so those are looked for here.
            _mender(pytestconfig)
            for file in (file for path in paths for file in flow_files(path)):
                damage = FlowFile.read(file).damage
                if damage:
                    warnings.warn(f"{damage}; the whole flows are served", stacklevel=1)
            url = running.enter_context(process.background(arguments, folder / "log"))
        except (UnreadableFlows, RuntimeError) as error:
            raise _failure(str(error)) from None
        certificate = folder / "mitmproxy-ca-cert.pem"
        no_bypass = dict.fromkeys(child_env.BYPASS_VARIABLES, "")
        return ReplayProxy(url, certificate, child_env.for_command({}, url, certificate) | no_bypass)

    with ExitStack() as running:
        yield start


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
