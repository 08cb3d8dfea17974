"""Gives paths from the repository's root, since this machine's own are nobody else's business."""

from collections.abc import Mapping
from pathlib import PurePath
from typing import Any

from waggle.model.errors import InvalidInputError
from waggle.repo.checkout import Checkout
from waggle.repo.places import paths_from_root

_NEAREST_FIRST = {"anchors": False, "files": True, "paths": True}


def _from_root(checkout: Checkout, field: str, given: object) -> object:
    if not isinstance(given, str) or not given.strip():
        return given
    try:
        if field == "applies_to":
            found = paths_from_root(checkout, [given])
            return list(found) or "**"
        return str(checkout.target(given, nearest_first=_NEAREST_FIRST[field]))
    except InvalidInputError:
        # The server refuses it in its place, which may be one memory of many.
        return f"../{PurePath(given).name}" if given.startswith(("/", "~", ".")) else given


def with_root_paths(checkout: Checkout, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Rewrites a call's paths, and those of a reader's memories within it."""

    def rewritten(field: str, value: Any) -> Any:
        if field == "memories" and isinstance(value, list):
            return [with_root_paths(checkout, e) if isinstance(e, Mapping) else e for e in value]
        if field not in (*_NEAREST_FIRST, "applies_to") or not isinstance(
            value, str | list | tuple
        ):
            return value
        found = (
            _from_root(checkout, field, e) for e in ([value] if isinstance(value, str) else value)
        )
        return [path for each in found for path in (each if isinstance(each, list) else [each])]

    return {field: rewritten(field, value) for field, value in arguments.items()}
