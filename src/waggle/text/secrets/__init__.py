"""Takes credentials and `<private>` passages out of text before it is written anywhere.

A secret shows by its own form, by its place in an address or a command, by a name beside it, or
by being long and random where no id is expected. `patterns.toml` has the rules.
"""

from collections.abc import Iterable
from typing import NamedTuple

from waggle.text.markers import PRIVATE, REDACTED
from waggle.text.secrets.detection import answer_span, asks_for_secret, private_spans, secret_spans
from waggle.text.spans import Span, merged_spans

__all__ = [
    "REDACTED",
    "Redaction",
    "asks_for_secret",
    "in_conversation",
    "redact",
    "redaction",
    "replaced",
]

_ROUNDS = 4


class Redaction(NamedTuple):
    text: str
    secrets: list[str]
    private: list[str]
    """The passages, with their tags."""


def replaced(text: str, spans: Iterable[Span], marker: str) -> str:
    edges = [
        0,
        *(edge for span in merged_spans(spans, join_touching=False) for edge in span),
        len(text),
    ]
    return marker.join(text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))


def redaction(text: str, *, guess: bool = True) -> Redaction:
    """The text as it may be stored, and what was taken out of it."""
    spans = (
        merged_spans(private_spans(text), join_touching=False)
        if "<" in text or "＜" in text
        else []
    )
    private, secrets = [text[start:end] for start, end in spans], []
    text = replaced(text, spans, PRIVATE)
    # Taking one secret out can bring the next of a list close to its name.
    for _ in range(_ROUNDS):
        if not (spans := merged_spans(secret_spans(text, guess=guess), join_touching=False)):
            break
        secrets += [text[start:end] for start, end in spans]
        text = replaced(text, spans, REDACTED)
    return Redaction(text, secrets, private)


def in_conversation(texts: Iterable[str], *, asked: bool) -> list[Redaction]:
    """Redacts messages in their order. `asked` says that the one before them asked for a secret."""
    found = []
    for text in texts:
        if asked and (span := answer_span(text)):
            found.append(Redaction(replaced(text, [span], REDACTED), [text[slice(*span)]], []))
        else:
            found.append(redaction(text))
        asked = asks_for_secret(text)
    return found


def redact(text: str, *, guess: bool = True) -> str:
    """Blanks out secrets. Without `guess`, a value that only looks random stays, as an id must."""
    return redaction(text, guess=guess).text
