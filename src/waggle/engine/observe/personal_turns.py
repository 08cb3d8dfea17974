"""Keeps on this machine what is personal in a conversation that goes to a team's server."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.observe.message_checks import checked_messages
from waggle.engine.observe.personal import just_stated, keep_personal, without_personal
from waggle.engine.write.personal_repeats import PersonalRepeats
from waggle.model.records import DEFAULT_SESSION, PERSONAL, Memory, NewMessage, new_id
from waggle.model.results import Observation
from waggle.model.times import now
from waggle.stores.protocol import Transaction


def hold_back_personal(
    engine: Engine,
    given: Sequence[NewMessage],
    *,
    session_id: str = "",
    agent_id: str = "",
    keep: bool = True,
) -> tuple[list[str], Observation]:
    """Returns each message's text as it may leave. With `keep`, it stores the personal words."""
    session_id = inputs.name(session_id, "session_id") or DEFAULT_SESSION
    agent_id = inputs.name(agent_id, "agent_id")
    said = checked_messages(engine.withheld, given, session_id, agent_id, now())

    def stated(tx: Transaction) -> list[Memory]:
        # A turn that is sent again has by now become the evidence of what the agent stored in it.
        citing = tx.memories_citing(PERSONAL, [each.key for each in said if each.id])
        return [*just_stated(tx), *(each for each in citing if each.origin == "stated")]

    shareable, words = without_personal(said, engine.read(stated))
    repeats = PersonalRepeats(engine.read(lambda tx: tx.list_memories(PERSONAL)))

    def leaving(texts: Iterable[str]) -> list[str]:
        pairs = zip(given, texts, strict=True)
        return [text if each.role == "user" else repeats.hidden(text) for each, text in pairs]

    if not words.pieces:
        return leaving(each.text for each in given), Observation(PERSONAL, 0, 0)
    named = [each if each.id else replace(each, id=new_id("t")) for each in shareable]

    def work(editor: Editor) -> Observation:
        # A turn is sent again until the server has it.
        seen = editor.tx.messages(PERSONAL, [each.key for each in named])
        new = [m for m in named if m.key not in seen or seen[m.key].timestamp != m.timestamp]
        return keep_personal(editor, new, words, capture=engine.settings.capture == "on")

    observation, texts = Observation(PERSONAL, 0, 0), iter(shareable)
    if keep:
        observation = engine.edit(work, TextEncoder(engine.model()), "capture")
    return leaving(next(texts).text if m.text.strip() else m.text for m in given), observation
