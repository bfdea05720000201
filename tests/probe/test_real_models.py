"""The manual's figures for real models follow from their saved replies."""

import json
from pathlib import Path

import httpx2
import pytest

from tests.support.flow_files import read_flows
from tests.support.manual import page
from toolmend import Mender
from toolmend.probe.tasks import TaskSet
from toolmend.probe.trial import Endpoint, Repairing, Trial

MODELS = {"granite": "Granite", "granite-text": "Granite, calls as text", "smollm2": "SmolLM2"}
WITHOUT_OUTPUT = 40  # The tasks that ask for JSON come last.
SETTINGS = {"temperature": 0, "max_tokens": 160}


def key(body):
    return json.dumps(json.loads(body), sort_keys=True)


@pytest.fixture(scope="module")
def network():
    flows = read_flows(Path(__file__).with_name("real-models.mitm"))
    replies = {key(flow.request.content): flow.response for flow in flows}

    def answer(request):
        saved = replies[key(request.content)]
        return httpx2.Response(saved.status_code, headers={"content-type": "application/json"}, content=saved.content)

    with httpx2.Client(transport=httpx2.MockTransport(answer)) as client:
        yield client


@pytest.mark.parametrize("model", MODELS)
def test_the_table_and_the_targets(network, model):
    endpoint = Endpoint("http://127.0.0.1/v1", model, settings=SETTINGS)
    ways = {"direct": None, "toolmend": Repairing(Mender()), "toolmend, `--retries 0`": Repairing(Mender(), 0)}
    scores = {way: Trial(endpoint, TaskSet(), network, repairing).run() for way, repairing in ways.items()}
    for way, score in scores.items():
        valid = f"{score.valid_calls}/{score.calls}"
        requests = f"{score.upstream_requests}/{score.requests}"
        right = f"{sum(score.right[:WITHOUT_OUTPUT])} | {sum(score.right[WITHOUT_OUTPUT:])}"
        assert f"| {MODELS[model]} | {way} | {valid} | {right} | {requests} |" in page("probe.md")
    pairs = zip(scores["direct"].right, scores["toolmend"].right, strict=True)
    assert not any(before and not after for before, after in pairs)
