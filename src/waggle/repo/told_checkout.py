"""A laptop's checkout as a team's server knows it: from the laptop's answers to its questions.

A function marked `@question` reads a real checkout. For a `ToldCheckout` it gives the laptop's
answer or, until there is one, an assumption.
"""

import os
import posixpath
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from pathlib import Path
from typing import Any, Concatenate, ParamSpec, TypeAlias, TypeVar, cast

from waggle.model.errors import InvalidInputError
from waggle.model.scope import Place
from waggle.repo.checkout import Checkout, Target
from waggle.text.quoting import one_line

P = ParamSpec("P")
T = TypeVar("T")
Reader: TypeAlias = Callable[Concatenate[Checkout, P], T]
Ask: TypeAlias = Callable[[Callable[..., Any], tuple[Any, ...], Any], Any]
"""Takes a question, its arguments and the assumed answer, and returns the answer."""

NOWHERE = Path(os.devnull)
"""No file can lie below it, so nothing of the server's own is ever read."""
QUESTIONS: dict[str, Callable[..., Any]] = {}


@dataclass(frozen=True, slots=True)
class ToldCheckout(Checkout):
    """Its paths come from the root, since the laptop has resolved them."""

    place: Place
    ask: Ask

    @property
    def has_git(self) -> bool:
        return False

    def inside(self, path: str | Path) -> str | None:
        found = posixpath.normpath(Path(path).as_posix().removeprefix(f"{NOWHERE.as_posix()}/"))
        return None if found.partition("/")[0] in ("", "..") else found

    def named(self, path: str | Path) -> str | None:
        return self.inside(path)

    def has(self, path: str) -> bool:
        return has_path(self, path)

    def target(self, given: str, *, nearest_first: bool = False) -> Target:
        if self.inside((target := Target.parse(given)).path) is None:
            raise InvalidInputError(
                f"{one_line(given)} leads out of the repository. Give a path inside it."
            )
        return target


def question(assume: Callable[..., Any]) -> Callable[[Reader[P, T]], Reader[P, T]]:
    """`assume` takes the arguments after the checkout, and gives the likeliest answer."""

    def declare(read: Reader[P, T]) -> Reader[P, T]:
        @wraps(read)
        def answer(checkout: Checkout, /, *args: P.args, **kwargs: P.kwargs) -> T:
            if isinstance(checkout, ToldCheckout):
                return cast(T, checkout.ask(read, args, assume(*args)))
            return read(checkout, *args, **kwargs)

        QUESTIONS[read.__name__] = read
        return answer

    return declare


@question(lambda path: True)
def has_path(checkout: Checkout, path: str) -> bool:
    return checkout.has(path)
