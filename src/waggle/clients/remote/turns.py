"""Makes turns fit to leave for the team's server, for the hooks and for `ingest` alike."""

from collections.abc import Sequence
from dataclasses import replace

from waggle.clients.remote.personal import PersonalMemory
from waggle.model.results import Observation
from waggle.model.turns import Turn
from waggle.repo.checkout import Checkout

_UNSAID = "…"


def _without_personal(personal: PersonalMemory, turn: Turn) -> tuple[Turn, Observation | None]:
    if not (said := turn.messages()):
        return turn, None
    texts, kept = personal.hold_back(said, agent_id=turn.client, keep=not turn.rewound)
    if turn.rewound:
        personal.take_back(turn)
        # Its ids find it, so the words of a turn that was never sent need not leave now.
        texts = [_UNSAID] * len(texts) if turn.id else texts
    sides = {message.role: text for message, text in zip(said, texts, strict=True)}
    return turn.reworded(sides.get("user", ""), sides.get("assistant", "")), kept


def leaving(
    personal: PersonalMemory, checkout: Checkout | None, turns: Sequence[Turn]
) -> tuple[list[Turn], list[Observation]]:
    """Returns the turns without personal words or this machine's paths, and what was kept here."""
    sent, kept = [], []
    for each in turns:
        turn, own = _without_personal(personal, each)
        edited = (checkout.named(checkout.here / e) for e in turn.edited) if checkout else ()
        sent.append(replace(turn, folder="", edited=tuple(filter(None, edited))))
        kept += [own] if own else []
    return sent, kept
