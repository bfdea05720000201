"""A settings entry can be kept to any one protocol."""

import json

import pytest

from toolmend import Mender
from toolmend.wire.protocols import PROTOCOLS

CONVERSE = "https://llm.example/model/m/converse"
REQUEST = {"messages": [{"role": "user", "content": [{"text": "Hi."}]}], "inferenceConfig": {"maxTokens": 900}}


@pytest.mark.parametrize("protocol", [each.name for each in PROTOCOLS.values() if not each.carries])
def test_a_condition_names_any_protocol_and_holds_only_there(tmp_path, protocol):
    entry = {"when": {"protocol": protocol}, "cap": {"max_tokens": 100}}
    rules = {"version": 1, "extends": "generic", "request": {"settings": {"short": entry}}}
    (tmp_path / "generic.yaml").write_text(json.dumps(rules))
    sent = json.loads(Mender(tmp_path).exchange(CONVERSE, json.dumps(REQUEST)).request)
    assert sent["inferenceConfig"] == {"maxTokens": 100 if protocol == "bedrock" else 900}
