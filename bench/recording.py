"""What it costs to record traffic and to read it again, as YAML and in mitmproxy's format."""

import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from time import process_time, sleep, thread_time
from typing import NamedTuple

import psutil

from bench.agent_traffic import CHAT, TURNS
from bench.proxies import TOOLMEND, Proxy, Rig
from bench.results import Findings, Size, at_most
from bench.traffic import CALL, PARAGRAPH, SHORT_STREAM, Scene, WrongAnswer

_SUFFIXES = (".yaml", ".mitm")
_LARGE_REQUESTS = 20


class _Cost(NamedTuple):
    """`pause` is the most CPU that adding one flow to the file takes in the thread that serves all streams."""

    recording: float
    pause: float
    file: float
    reading: float
    memory: float


def measure(rig: Rig, size: Size) -> Findings:
    exchanges = size.flows // 3
    loads = {
        f"{TURNS} turns": (SHORT_STREAM, _turns()),
        f"{_LARGE_REQUESTS} unlike requests of 260 KB": (CALL, _large_requests()),
        f"{exchanges:,} small exchanges": (CALL, map(CALL.request, range(exchanges))),
    }
    table = [["Load", "Recording, s", "Longest pause, ms", "File, MB", "Reading, s", "Memory, MB"]]
    rows = []
    for name, (scene, requests) in loads.items():
        bodies = list(requests)
        yaml, mitm = costs = [_cost(rig, scene, bodies, suffix) for suffix in _SUFFIXES]
        rows.append(at_most(f"recording {name}, against .mitm", [yaml.recording / mitm.recording], 2, "×"))
        rows.append(at_most(f"reading {name}, against .mitm", [yaml.reading / mitm.reading], 3, "×"))
        for suffix, cost in zip(_SUFFIXES, costs, strict=True):
            table.append([f"{name}, {suffix}", *(f"{each:.3g}" for each in cost)])
    return Findings(table, rows)


def _turns() -> Iterator[bytes]:
    body = json.loads(SHORT_STREAM.request())
    for number in range(TURNS):
        yield json.dumps(body, separators=(",", ":")).encode()
        body["messages"] += CHAT.turn(f"call_{number}", "action_0", {"field0": f"src/module_{number}.py"})


def _large_requests() -> Iterator[bytes]:
    """None has a message of another, so each is written in full."""
    for number in range(_LARGE_REQUESTS):
        body = json.loads(CALL.request())
        text = PARAGRAPH.replace("once", f"{number:04}")
        body["messages"] += [{"role": "user", "content": text}] * 222
        yield json.dumps(body, separators=(",", ":")).encode()


def _cost(rig: Rig, scene: Scene, bodies: list[bytes], suffix: str) -> _Cost:
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, f"run{suffix}")
        with rig.started(TOOLMEND, f"--set=toolmend_record={file}") as proxy, proxy.connect() as connection:
            proxy.ask(scene.request())
            before = proxy.cpu_seconds()
            proxy.check(scene, [proxy.send(connection, body).read() for body in bodies])
            recording = _seconds_once_idle(proxy) - before
        size = file.stat().st_size  # The command writes the file anew.
        command = [sys.executable, "-m", __name__, str(file)]
        result = subprocess.run(command, capture_output=True, check=True, cwd=Path(__file__).parents[1])
        flows, pause, reading, memory = json.loads(result.stdout)
        if flows != len(bodies) + 1:
            raise WrongAnswer(f"{file.name} holds {flows} of {len(bodies) + 1} exchanges")
        return _Cost(recording, pause * 1e3, size / 1e6, reading, memory / 1e6)


def _seconds_once_idle(proxy: Proxy) -> float:
    """A thread may still be writing large flows after their replies."""
    seconds = -1.0
    while seconds != (seconds := proxy.cpu_seconds()):
        sleep(0.5)
    return seconds


def _read_and_write(file: Path) -> list[float]:
    """In a process of its own, whose memory holds nothing else."""
    from toolmend.proxy.recordings.files import FlowFile
    from toolmend.proxy.recordings.recorder import Recorder

    before = psutil.Process().memory_info().rss
    start = process_time()
    flows = FlowFile.read(file).flows
    reading = process_time() - start
    memory = psutil.Process().memory_info().rss - before
    recorder = Recorder(file, append=False)
    pauses = []
    for flow in flows[: TURNS + 1]:
        start = thread_time()
        recorder.add(flow)
        pauses.append(thread_time() - start)
    recorder.close()
    return [len(flows), max(pauses), reading, memory]


if __name__ == "__main__":
    print(json.dumps(_read_and_write(Path(sys.argv[1]))))
