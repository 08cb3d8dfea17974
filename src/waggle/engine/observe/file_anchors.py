"""Anchors captured memories to the files that their turn named or edited."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache

from waggle.engine.anchors import checkout_of, save_root
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.observe.extraction import Extraction
from waggle.model.records import Anchor, Memory, Message, Project
from waggle.repo import anchors

_CAPTURED_ANCHORS = 5
_CHARS_SEARCHED = 20_000


def _turns(messages: Sequence[Message]) -> dict[str, list[Message]]:
    """For each message, the user's message and the replies that it belongs with."""
    latest: dict[str, list[Message]] = defaultdict(list)
    turns = {}
    for message in messages:
        if message.role == "user":
            latest[message.session_id] = []
        if message.role in ("user", "assistant"):
            latest[message.session_id].append(message)
            turns[message.key] = latest[message.session_id]
    return turns


class CapturedAnchors:
    """Looks for the files before the write, and attaches what it found within it."""

    def __init__(
        self, engine: Engine, project: Project, given: str, edited: Mapping[str, Sequence[str]]
    ) -> None:
        self._checkout, self._edited = checkout_of(engine, project, given, adopt=True), edited
        self._named_in = cache(anchors.named_in)
        self._turns: dict[str, list[Message]] = {}

    def prepare(self, extraction: Extraction) -> None:
        self._turns = _turns(extraction.messages)
        for each in extraction.claims:
            self._of(each.memory("", each.message.timestamp))

    def _of(self, memory: Memory) -> tuple[Anchor, ...]:
        """The files that it names, or else those that its turn does, and those edited in it."""
        if (checkout := self._checkout) is None:
            return ()
        turn = {m.key: m for e in memory.evidence for m in self._turns.get(e.message_key, ())}
        own = " ".join([memory.content, memory.reason, *(each.quote for each in memory.evidence)])
        named = self._named_in(checkout, own[:_CHARS_SEARCHED]) or [
            anchor
            for each in turn.values()
            for anchor in self._named_in(checkout, each.text[:_CHARS_SEARCHED])
        ]
        edited = (path for each in turn.values() for path in self._edited.get(each.id, ()))
        paths = (checkout.named(checkout.here / each) for each in edited)
        found = [*named, *(Anchor(path) for path in paths if path and checkout.has(path))]
        storable = (
            each for each in found if inputs.stored_text(each.target, "path") == each.target
        )
        return tuple({each.target: each for each in storable}.values())[:_CAPTURED_ANCHORS]

    def attach(
        self, editor: Editor, project: Project, memories: Sequence[Memory]
    ) -> tuple[Memory, ...]:
        """Anchors those that have no anchors yet, and returns them all."""
        found = {m.id: places for m in memories if not m.anchors and (places := self._of(m))}
        if found:
            save_root(editor.tx, project, self._checkout)
            for memory in editor.tx.memories(found).values():
                editor.change(memory, replace(memory, anchors=found[memory.id]))
        return tuple(replace(each, anchors=found.get(each.id, each.anchors)) for each in memories)
