"""Decides where a new memory holds, from a caller's arguments or from its own words."""

from collections.abc import Sequence
from typing import NamedTuple

from waggle.capture.extract.scope_words import folder_words, personal_rules
from waggle.engine.anchors import callers_place, checkout_of
from waggle.engine.core import inputs
from waggle.engine.core.engine import Engine
from waggle.model.errors import InvalidInputError
from waggle.model.records import PERSONAL, Memory
from waggle.model.scope import Place, checked_paths, may_overlap
from waggle.repo.checkout import Checkout
from waggle.repo.places import folder_named, paths_from_root
from waggle.text.clauses import own_sentences

_CHARS_READ = 2000


class GivenScope(NamedTuple):
    """Where a caller says that a memory holds. `None` is "not said"."""

    personal: bool | None = None
    applies_to: tuple[str, ...] | None = None
    branch: str | None = None


def paths_in_words(text: str, place: Place, checkout: Checkout | None) -> tuple[str, ...] | None:
    """The paths that a sentence gives itself, as with "in this package". `None` if it is silent."""
    words = folder_words(text[:_CHARS_READ])
    if words is None or words.kind == "everywhere":
        return words and ()
    folder = place.package if words.kind == "package" else place.folder
    if words.kind == "named":
        found = checkout and folder_named(checkout, words.name)
        return checked_paths([found]) if found else None
    try:
        return checked_paths([folder]) or None
    except InvalidInputError:
        return None


def states_a_personal_rule(content: str) -> bool:
    """Whether all of it is a rule for all of the person's projects."""
    rules = personal_rules(content) if len(content) <= _CHARS_READ else []
    return bool(rules) and all(
        any(rule.start < end and start < rule.end for rule in rules)
        for start, end in own_sentences(content)
    )


def checked_scope(
    checkout: Checkout | None, personal: object, applies_to: Sequence[str] | None, branch: object
) -> GivenScope:
    if not isinstance(personal, bool | None):
        raise InvalidInputError("personal must be true or false.")
    paths = None if applies_to is None else inputs.names(applies_to, "applies_to")
    scope = GivenScope(
        personal,
        None if paths is None else paths_from_root(checkout, paths),
        None if branch is None else inputs.name(branch, "branch").strip(),
    )
    if personal and (scope.applies_to or scope.branch):
        raise personal_has_no_place()
    return scope


def personal_has_no_place() -> InvalidInputError:
    return InvalidInputError(
        "A personal memory holds in every project, so it takes no applies_to, branch or anchors. "
        "Say in its words where it matters.",
        "personal_place",
    )


def scope_of_statement(
    engine: Engine,
    content: str,
    project: str,
    personal: object,
    applies_to: Sequence[str],
    branch: object,
) -> GivenScope:
    """The scope of a stated memory. Its words count where the arguments are silent."""
    placed = bool(applies_to or branch)
    named = str(project or engine.settings.project).strip().casefold() == PERSONAL
    if named or (personal is None and not placed and states_a_personal_rule(content)):
        personal = True
    if personal or not (placed or folder_words(content[:_CHARS_READ])):
        return checked_scope(None, personal, applies_to or None, branch)
    checkout = checkout_of(engine, engine.choose(project).project, project, adopt=True)
    scope = checked_scope(checkout, personal, applies_to or None, branch)
    if applies_to:
        return scope
    said = paths_in_words(content, callers_place(engine, checkout), checkout)
    return scope._replace(applies_to=said)


def inherited_paths(replaced: Sequence[Memory]) -> tuple[str, ...]:
    """The paths of a replacement that names none: wherever the replaced memories held."""
    if not all(each.applies_to for each in replaced):
        return ()
    return checked_paths(path for each in replaced for path in each.applies_to)


def check_overlap(one: Memory, other: Memory) -> None:
    """Refuses to set memories of different packages against each other."""
    if not may_overlap(one.applies_to, other.applies_to):
        raise InvalidInputError(
            f"{other.id} holds for {', '.join(other.applies_to)} and the other memory for "
            f"{', '.join(one.applies_to)}, so both hold. To move one, update its applies_to.",
            "other_paths",
        )
