"""A client's request through the driver, to a model whose replies are scripted."""

import json
from dataclasses import dataclass, field

from tests.support.exchanges import MENDER
from tests.support.upstream import Answer
from toolmend.mend.commands import Abort, AskAgain, SendData, SendHead
from toolmend.mend.driver import Driver
from toolmend.mend.retry.attempts import SecondRequests
from toolmend.mend.stages import End
from toolmend.report import Report


@dataclass
class Talk:
    """`early` is what the client had got when the second request was sent."""

    report: Report
    requests: list = field(default_factory=list)
    status: int = 0
    content_type: str = ""
    body: bytes = b""
    early: bytes = b""
    aborted: bool = False


def talk(path, request, answers, retries=1, mender=MENDER):
    mender = mender.anew()
    mender.second_requests = SecondRequests(retries)
    exchange = mender.attempts(f"https://llm.example{path}", request.encode())
    driver = Driver(exchange)
    outcome = Talk(exchange.report)
    waiting = [exchange.request]
    while waiting:
        outcome.requests.append(json.loads(waiting.pop()))
        for command in commands_for(driver, answers[len(outcome.requests) - 1]):
            if isinstance(command, SendHead):
                outcome.status = command.status
                outcome.content_type = command.headers["content-type"]
            elif isinstance(command, SendData):
                outcome.body += command.data
            elif isinstance(command, AskAgain):
                outcome.early = outcome.early or outcome.body
                waiting.append(command.body)
            outcome.aborted |= isinstance(command, Abort)
    return outcome


def commands_for(driver, answer):
    headers = {"content-type": answer.content_type}
    chunks = answer.body
    if isinstance(chunks, bytes):
        headers["content-length"] = str(len(chunks))
        chunks = [chunks]
    yield from driver.head(answer.status, headers)
    for chunk in chunks:
        yield from driver.data(chunk)
    yield from driver.end(End.COMPLETE if answer.complete else End.BROKEN)


def refusal(message, status=400):
    return Answer(json.dumps({"error": {"message": message}}).encode(), status=status)
