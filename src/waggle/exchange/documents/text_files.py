"""Reads a document's text, within the limits."""

from pathlib import Path

from waggle.exchange.front_matter import plain_spaces, refuse_merge_markers
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.repo.checkout import Checkout, read_text

MOST_BYTES = 1_000_000
MOST_LINES = 20_000


def document_text(path: Path) -> str:
    place = Checkout.around(path.parent)
    if place.has_git and place.inside(path) is None:
        raise InvalidInputError(f"{path} is a link that leaves the repository. Copy the file in.")
    refuse_merge_markers(text := read_text(path, MOST_BYTES), path)
    if text.count("\n") > MOST_LINES:
        raise TooLargeError(f"{path} is over the limit of {MOST_LINES:,} lines. Split it.")
    return plain_spaces(text)
