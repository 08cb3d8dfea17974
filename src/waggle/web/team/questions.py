"""Collects what one call needs to know of its laptop's checkout, and takes the laptop's answers."""

import hashlib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import cache
from typing import Any, get_type_hints

from pydantic import TypeAdapter
from pydantic_core import to_json, to_jsonable_python

from waggle.engine import inputs
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import Anchor

_CHARS = limits.NAME_CHARS


class UnansweredError(Exception):
    """Rolls back a write that would rest on an assumption."""


@cache
def _answer_form(question: Callable[..., Any]) -> TypeAdapter[Any]:
    return TypeAdapter(get_type_hints(question)["return"])


def _check_storable(anchor: Anchor, assumed: object) -> None:
    known = assumed.details if isinstance(assumed, Anchor) else {}
    texts = (anchor.target, "" if anchor.details == known else to_json(anchor.details).decode())
    if not anchor.target or any(inputs.stored_text(e, "anchor", _CHARS) != e for e in texts):
        raise InvalidInputError("An anchor is empty, or looks like a secret. Name another file.")


@dataclass
class Questions:
    answers: Mapping[str, list[Any] | str]
    """By a question's key: `[answer]`, `[]` for "as assumed", or why there is none."""
    open: dict[str, object] = field(default_factory=dict)
    """By its key, each question's name, arguments and assumed answer."""
    is_written: bool = False
    """The call has changed the store, and so must not be made again for later questions."""

    def ask(self, question: Callable[..., Any], given: tuple[Any, ...], assumed: Any) -> Any:
        asked = [question.__name__, [sorted(e) if isinstance(e, set) else e for e in given]]
        key = hashlib.sha256(to_json(asked)).hexdigest()[:12]
        match self.answers.get(key):
            case None:
                self.open[key] = to_jsonable_python([*asked, assumed])
            case str(why_not):
                raise InvalidInputError(inputs.stored_text(why_not, "answer", limits.REASON_CHARS))
            case [given_answer]:
                answer = _answer_form(question).validate_python(given_answer)
                if isinstance(answer, Anchor):
                    _check_storable(answer, assumed)
                return answer
        return assumed

    def require_answers(self) -> None:
        if self.open:
            raise UnansweredError
