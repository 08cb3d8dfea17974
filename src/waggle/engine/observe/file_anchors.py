"""Anchors captured memories to the files that their turn named or edited."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from waggle.engine.anchors import checkout_of, rooted
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.model.records import Anchor, Memory, Message
from waggle.model.results import Observation
from waggle.repo import anchors
from waggle.repo.checkout import Checkout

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


def _captured(
    checkout: Checkout, memory: Memory, turn: Sequence[Message], edited: Mapping[str, Sequence[str]]
) -> tuple[Anchor, ...]:
    """The files that the claim names, or else those that its turn does, and those edited in it."""
    own = " ".join([memory.content, memory.reason, *(each.quote for each in memory.evidence)])
    found = anchors.named_in(checkout, own[:_CHARS_SEARCHED]) or [
        anchor
        for each in turn
        for anchor in anchors.named_in(checkout, each.text[:_CHARS_SEARCHED])
    ]
    paths = (checkout.named(checkout.here / path) for m in turn for path in edited.get(m.id, ()))
    found += [Anchor(path) for path in paths if path and checkout.has(path)]
    storable = (each for each in found if inputs.stored_text(each.target, "path") == each.target)
    by_target = {each.target: each for each in storable}
    return tuple(by_target.values())[:_CAPTURED_ANCHORS]


def anchor_captured(
    engine: Engine,
    observation: Observation,
    messages: Sequence[Message],
    edited: Mapping[str, Sequence[str]],
    project: str,
) -> Observation:
    """Runs after the claims are stored, so that no file is read while the lock is held."""
    bare = [each for each in observation.stored if not (each.anchors or each.personal)]
    if not bare or engine.finder.folder is None:
        return observation
    chosen = engine.choose(project).project
    if (checkout := checkout_of(engine, chosen, project, adopt=True)) is None:
        return observation
    turns, found = _turns(messages), {}
    for memory in bare:
        turn = {m.key: m for each in memory.evidence for m in turns.get(each.message_key, ())}
        if places := _captured(checkout, memory, list(turn.values()), edited):
            found[memory.id] = places
    if not found:
        return observation

    def work(editor: Editor) -> None:
        rooted(editor.tx, chosen, checkout)
        for memory in editor.tx.memories(found).values():
            editor.change(memory, replace(memory, anchors=memory.anchors or found[memory.id]))

    engine.edit(work)
    stored = (replace(m, anchors=found.get(m.id, m.anchors)) for m in observation.stored)
    return replace(observation, stored=tuple(stored))
