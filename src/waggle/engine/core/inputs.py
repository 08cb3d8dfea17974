"""Checks what callers hand in. Every text passes through here, and loses its secrets here."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import Any, get_args

from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.text.secrets import REDACTED, redact

_UNGUESSABLE = 20
"""A secret of this length cannot be worked out from its digest."""
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f]")
_SURROGATE = re.compile("[\ud800-\udfff]")


def checked_text(value: object, field: str, most: int, *, required: bool = False) -> str:
    """Checks text that is not stored. `stored_text` is for text that is."""
    if not isinstance(value, str):
        raise InvalidInputError(f"{field} must be text, not {type(value).__name__}.")
    if len(value) > most:
        # The marker is longer than a short secret, so the sender may have counted fewer.
        counted = " once its secrets are redacted," * (REDACTED in value)
        raise TooLargeError(
            f"{field} has {len(value):,} characters{counted} and the limit is {most:,}. "
            "Send less at once."
        )
    if required and not value.strip():
        raise InvalidInputError(f"{field} is empty. Give it some text.", "empty")
    if not value.isascii() and _SURROGATE.search(value):
        raise InvalidInputError(f"{field} is not valid Unicode. Send it as UTF-8.")
    return value


def stored_text(
    value: object, field: str, most: int = limits.TEXT_CHARS, *, required: bool = False
) -> str:
    # Checked again, since what is stored must pass an import's checks.
    return checked_text(redact(checked_text(value, field, most, required=required)), field, most)


def content(value: object, field: str = "content") -> str:
    return stored_text(value, field, required=True).strip()


def reason(value: object, field: str = "reason") -> str:
    return stored_text(value, field, limits.REASON_CHARS).strip()


def label(value: object) -> str:
    return " ".join(stored_text(value, "label", limits.NAME_CHARS).split())


def name(value: object, field: str, *, required: bool = False) -> str:
    """Checks an id, a tag or a name: short and on one line."""
    given = checked_text(value, field, limits.NAME_CHARS, required=required)
    text = checked_text(redact(given, guess=False), field, limits.NAME_CHARS)
    if _CONTROL.search(text):
        raise InvalidInputError(f"{field} holds a line break or another control character.")
    if len(str(value)) - len(text) >= _UNGUESSABLE - len(REDACTED):
        # Two ids that differ only in what was redacted would be one, and the second a retry.
        return f"{text[: limits.NAME_CHARS - 13]}-{sha256(str(value).encode()).hexdigest()[:12]}"
    return text


def names(values: Iterable[object], field: str, most: int = limits.LIST_ITEMS) -> tuple[str, ...]:
    if isinstance(values, str) or not isinstance(values, Iterable):
        raise InvalidInputError(f"{field} must be a list, not one value.")
    listed = list(values)
    if len(listed) > most:
        raise TooLargeError(f"{field} has {len(listed):,} items; the limit is {most:,}.")
    return tuple(dict.fromkeys(filter(None, (name(each, field).strip() for each in listed))))


def choice(value: object, field: str, allowed: Any) -> Any:
    """Checks that it is one of a `Literal` type's values, in any letter case."""
    word = value.strip().lower() if isinstance(value, str) else None
    if word not in get_args(allowed):
        raise InvalidInputError(f"{field} must be one of: {', '.join(get_args(allowed))}.")
    return word


def number(value: object, field: str, least: float, most: float) -> None:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise InvalidInputError(f"{field} must be a number from {least:,} to {most:,}.")


def count(value: object, field: str, least: int, most: int) -> None:
    if isinstance(value, float):
        raise InvalidInputError(f"{field} must be a whole number from {least:,} to {most:,}.")
    number(value, field, least, most)
