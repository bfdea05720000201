"""Our small, model-labelled versions of 30 public reports of refused requests. Each names its source."""

import json
from pathlib import Path

import httpx2
import pytest

import toolmend
from tests.support import bedrock
from tests.support.exchanges import MENDER
from tests.support.replies import reply
from toolmend.wire.protocols import protocol_for

CASES = [json.loads(line) for line in Path(__file__).with_name("refusal_reports.jsonl").read_text().splitlines()]
ABSENT = "<absent>"


def at(value, pointer):
    try:
        for step in pointer.split("/")[1:]:
            value = value[int(step) if isinstance(value, list) else step]
    except (LookupError, TypeError, ValueError):
        return ABSENT
    return value


def is_accepted(body, conditions):
    """A condition is a JSON pointer, or text that is looked for in the request."""
    request = json.loads(body)
    text = json.dumps(request, separators=(",", ":"), ensure_ascii=False)
    return (
        all(at(request, pointer) == value for pointer, value in conditions.get("request_has", {}).items())
        and all(each in text for each in conditions.get("request_mentions", ()))
        and all(at(request, each) == ABSENT if each.startswith("/") else each not in text for each in conditions.get("request_lacks", ()))
    )  # fmt: skip


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_the_request_gets_through(case):
    def provider(request):
        protocol = protocol_for(request.url.path).name
        fine = bedrock.reply(["So."], 0) if protocol == "bedrock" else reply(protocol, ["So."])
        if is_accepted(request.read(), case["accepted_if"]):
            return httpx2.Response(200, content=fine.body, headers={"content-type": fine.content_type})
        return httpx2.Response(case["status"], json=case["error"])

    assert not is_accepted(json.dumps(case["request"]), case["accepted_if"])
    transport = toolmend.Transport(httpx2.MockTransport(provider), mender=MENDER.anew())
    assert httpx2.Client(transport=transport).post(case["url"], json=case["request"]).status_code == 200
