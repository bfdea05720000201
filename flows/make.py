"""Record the scenes anew, through a real proxy and a scripted model on loopback: python -m flows.make [NAME...]"""

import json
import os
import sys
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx
from mitmproxy import connection

from flows.scenes import SCENES, UPSTREAMS
from tests.support.commands import wait_for
from tests.support.recordings import saved
from tests.support.upstream import Upstream
from toolmend.proxy.launch import process
from toolmend.proxy.recordings.files import FlowFile
from toolmend.proxy.recordings.readable import writing
from toolmend.proxy.recordings.recording import RECORDING_KEY, REPORT_KEY

FOLDER = Path(__file__).parent
KEY = "stand-in-key-0123"
MOMENT = 1_700_000_000.0
FOR_MITMPROXY = ("lift-anthropic", "lift-chat", "schemas")  # mitmweb and `mitmdump -r` cannot read YAML.


def main(names):
    if unknown := set(names) - set(SCENES):
        sys.exit(f"no such scene: {', '.join(sorted(unknown))}; there are {', '.join(SCENES)}")
    flows = iter(record([step for name in names for step in SCENES[name]]))
    made = {name: [next(flows) for _ in SCENES[name]] for name in names}
    if faults := [fault for name in names for fault in shortcomings(name, made[name])]:
        sys.exit("\n".join(faults))
    for name, scene in made.items():
        scene = [settled(flow, f"{name}-{at}") for at, flow in enumerate(scene, 1)]
        if name in FOR_MITMPROXY:
            saved(file_of(name), *scene)
        else:
            file_of(name).write_bytes(writing.document(scene).encode())


def file_of(name):
    return FOLDER / (f"{name}.mitm" if name in FOR_MITMPROXY else f"{name}.yaml")


def record(steps):
    os.environ["GEMINI_API_KEY"] = KEY
    with TemporaryDirectory() as folder, Upstream() as upstream:
        file = Path(folder, "all.mitm")
        settings = [
            f"confdir={folder}",
            *(f"toolmend_upstream={name}={upstream.url}{path}" for name, path in UPSTREAMS.items()),
        ]
        with process.background([*(f"--set={each}" for each in settings), "-w", str(file)], Path(folder, "log")) as url:
            for step in steps:
                upstream.answer, size = step.answer, file.stat().st_size
                ask(step, url, upstream.url)
                wait_for(lambda size=size: file.stat().st_size > size)
        return FlowFile.read(file).http_flows


def ask(step, proxy, upstream):
    """The Host header picks the rules, and the connection stays on loopback."""
    base, headers = (upstream, {"host": step.host}) if step.host else (proxy, {})
    with httpx.Client(proxy=proxy if step.host else None, trust_env=False, timeout=60) as client:
        client.headers = {"authorization": f"Bearer {KEY}", **headers} if step.body else headers
        with suppress(httpx.RemoteProtocolError):  # One scene's stream breaks off.
            client.request("POST" if step.body else "GET", base + step.path, json=step.body)


def shortcomings(name, flows):
    """Where a flow's report does not show what its scene is there for."""
    for at, (step, flow) in enumerate(zip(SCENES[name], flows, strict=True), 1):
        report = flow.metadata[REPORT_KEY]
        found = report["repairs"] + report["errors"]
        said = json.dumps(
            [[each["rule"], each["summary"]] for each in report["repairs"]] + report["errors"] + report["warnings"]
        )
        if any(word not in said for word in step.shows.split()) or (found and not step.shows):
            yield f"{name}, flow {at}: expected {step.shows or 'no repair and no error'}, and the report has {said}"


def settled(flow, name):
    """Without the ports, times, versions and chunking of this run, so that a scene gives the same bytes each time."""
    request, response, recording = flow.request, flow.response, flow.metadata[RECORDING_KEY]
    if recording["gateway_path"]:
        request.port = 8000
    else:
        request.scheme, request.host, request.port = "https", request.pretty_host, 443
    for header in ("date", "server"):
        response.headers.pop(header, None)
    if recording["reply"]:
        body = b"".join(recording["reply"])
        recording["reply"] = [body[at : at + 500] for at in range(0, len(body), 500)]
    flow.id, flow.timestamp_created = name, MOMENT
    flow.client_conn = connection.Client(
        id="client", peername=("127.0.0.1", 50000), sockname=("127.0.0.1", 31337), timestamp_start=MOMENT
    )
    flow.server_conn = connection.Server(id="server", address=(request.host, request.port))
    request.timestamp_start = request.timestamp_end = response.timestamp_start = response.timestamp_end = MOMENT
    if flow.error:
        flow.error.timestamp = MOMENT
    return flow


if __name__ == "__main__":
    main(sys.argv[1:] or list(SCENES))
