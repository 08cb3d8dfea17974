"""Gives messages their folder and edited files, and claims the paths that their words name."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from waggle.capture.extract.scope_words import folder_words
from waggle.engine.anchors import callers_place, checkout_of
from waggle.engine.core.engine import Engine
from waggle.engine.observe.extraction import CapturedClaim, Extraction
from waggle.engine.scopes import paths_in_words
from waggle.model import limits
from waggle.model.records import Message, Project
from waggle.model.scope import ROOT, Place
from waggle.repo.places import package_of
from waggle.text.clauses import own_sentences
from waggle.text.secrets import redact


def sentence_of(captured: CapturedClaim) -> str:
    """The whole sentence, since a claim may be only a clause of it."""
    text, key = captured.message.text, captured.message.key
    claimed = next((each for each in captured.evidence if each.message_key == key), None)
    spans = (s for s in own_sentences(text) if claimed and s[0] <= claimed.start < s[1])
    return text[slice(*next(spans, (0, 0)))]


class Placer:
    def __init__(
        self, engine: Engine, project: Project, given: str, edited: Mapping[str, Sequence[str]]
    ) -> None:
        """`edited` gives, by a message's id, the files that were changed in its turn."""
        self._checkout = checkout_of(engine, project, given)
        self._place, self._edited = callers_place(engine, self._checkout), edited

    def _place_of(self, message: Message) -> Place:
        """Places a message. From the root, that is the package in which its turn changed files."""
        if self._place.package != ROOT or (checkout := self._checkout) is None:
            return self._place
        paths = (checkout.named(checkout.here / each) for each in self._edited.get(message.id, ()))
        packages = {package_of(checkout, each) or ROOT for each in paths if each}
        return Place(ROOT, packages.pop()) if len(packages) == 1 else self._place

    def _for_handoff(self, message: Message) -> Message:
        if not message.own:
            return message
        given, checkout = self._edited.get(message.id, ())[-limits.LIST_ITEMS :], self._checkout
        paths = (checkout.named(checkout.here / each) for each in given) if checkout else ()
        return replace(message, edited=tuple(redact(each) for each in paths if each))

    def placed(self, extraction: Extraction) -> Extraction:
        folder = "" if self._place.package == ROOT else self._place.package

        def with_paths(captured: CapturedClaim) -> CapturedClaim:
            paths = None
            if folder_words(sentence := sentence_of(captured)):
                paths = paths_in_words(sentence, self._place_of(captured.message), self._checkout)
            return replace(
                captured, message=replace(captured.message, folder=folder), applies_to=paths
            )

        return replace(
            extraction,
            messages=[self._for_handoff(replace(m, folder=folder)) for m in extraction.messages],
            claims=[with_paths(each) for each in extraction.claims],
        )
