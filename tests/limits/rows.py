"""Ties a test to its row of docs/limits.md, and makes the inputs that several need."""

import os
from pkgutil import resolve_name

import pytest

from waggle import WaggleError

FULL = bool(os.environ.get("FULL_LIMITS"))


def row(what, *constants):
    """`what` is the row's first cell, and `constants` stand behind its numbers, in their order."""
    return pytest.mark.limit(what, constants)


def value(constant):
    return resolve_name(f"waggle.{constant}")


def refused(most):
    """The message has to name the limit."""
    return pytest.raises(WaggleError, match=f"{most:,}|{most}")


def prose(length):
    sentences = (f"Report {n} lists shipment s{n * 7919}. " for n in range(length // 25 + 1))
    return "".join(sentences)[: length - 1] + "."


def sparse(path, size):
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("wb") as file:
        file.truncate(size)
    return path
