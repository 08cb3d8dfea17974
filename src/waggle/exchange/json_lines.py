"""One line of JSON from a file that anyone may have written."""

import json
import re
from itertools import islice
from typing import Any

from waggle.model.errors import TooLargeError

MOST_TOKENS = 500_000
"""Texts, commas and opening brackets. An empty object is two bytes here, and seventy in memory."""

_TOKEN = re.compile(rb'"(?:[^"\\]++|\\.)*+"?|[,\[{]')


def has_too_many_tokens(line: bytes) -> bool:
    return len(line) > MOST_TOKENS and any(islice(_TOKEN.finditer(line), MOST_TOKENS, None))


def check_tokens(line: bytes) -> None:
    if has_too_many_tokens(line):
        raise TooLargeError(f"A record is over the limit of {MOST_TOKENS:,} JSON tokens. Split it.")


def loaded(line: bytes) -> Any:
    """Parses a line. Raises `ValueError` unless it is JSON in UTF-8, nested within reason."""
    check_tokens(line)
    try:
        return json.loads(line.decode("utf-8-sig"))
    except RecursionError as error:
        raise ValueError("it is nested too deeply") from error
