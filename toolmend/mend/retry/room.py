"""The output limit that an error leaves room for, worked out from its numbers and not from its words."""

import re

_NUMBER = re.compile(r"(?<![\w.-])(\d{1,3}(?:,\d{3}){1,2}|\d{1,9})(?![\w-]|\.\d)( \(exclusive\))?")
_LEAST_ROOM = 64  # With less, the client is better off with the error, which makes an agent shorten its conversation.


def lower_limits(text: str, status: int, sent: int) -> list[int]:
    """The limits below `sent` that the error suggests, the likeliest first."""
    stated = {int(digits.replace(",", "")) - bool(exclusive) for digits, exclusive in _NUMBER.findall(text)}
    numbers = sorted(stated - {0, 1, status, sent}, reverse=True)
    room = _room_in_context(numbers, sent)
    if room is None:
        room = next((each for each in numbers if each < sent), 0)  # The error states the highest limit itself.
    elif "at least" in text:  # The server stopped counting the prompt as soon as it did not fit.
        room = min(room, sent // 2)
    return [room] if room >= _LEAST_ROOM else []


def _room_in_context(numbers: list[int], sent: int) -> int | None:
    """For an error that gives the context's size and the prompt's, which may be in parts beside their total."""
    if len(numbers) < 2:
        return None
    largest, second, *others = numbers
    prompt = largest - sent
    if others and prompt in (sum(others), others[0]):
        return second - prompt
    if others and prompt == second:
        return others[0] - prompt
    if second + sent > largest:
        return largest - second
    return None
