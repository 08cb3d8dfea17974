"""Runs capture over each session's new messages, with the stored ones before them as context."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from waggle.capture.compare.statements import CHANGES_KEY, OPEN_KEY, WITHDRAWS_KEY
from waggle.capture.extract.claim import Claim
from waggle.capture.extract.claims import find_claims
from waggle.capture.extract.clauses import own_clauses
from waggle.capture.extract.prompt_score import settling_odds
from waggle.capture.extract.sentences import read_prompt
from waggle.capture.models.linear import chance_of
from waggle.capture.models.network import load_weights
from waggle.capture.models.tagger import Tags, tag
from waggle.capture.models.tagger_inputs import Clauses
from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import searchable_text
from waggle.model.records import LASTING_CHANCE, Evidence, Memory, Message, new_id

CONTEXT_MESSAGES = 6
"""How far back in a session "scrap that" can reach without naming its subject."""


@dataclass(frozen=True, slots=True)
class CapturedClaim:
    claim: Claim
    message: Message
    evidence: tuple[Evidence, ...]
    follows: str = ""
    """The key of what the person said before this, in the same session."""
    applies_to: tuple[str, ...] | None = None
    """What its words say of where it holds. `None` if they are silent."""

    def memory(self, project_id: str, learned_at: datetime) -> Memory:
        claim, message = self.claim, self.message
        return Memory(
            id=new_id("m"),
            project_id=project_id,
            node_type=claim.node_type,
            content=claim.content,
            origin="captured",
            valid_from=message.timestamp,
            created_at=learned_at,
            label=claim.label,
            reason=claim.reason,
            session_id=message.session_id,
            agent_id=message.agent_id,
            evidence=self.evidence,
            applies_to=self.applies_to or (),
            standing="established" if claim.plain else "noticed",
            metadata={CHANGES_KEY: round(claim.changes, 3), OPEN_KEY: round(claim.open_question, 3)}
            | ({} if claim.plain else {LASTING_CHANCE: round(claim.lasts, 3)})
            | ({WITHDRAWS_KEY: ""} if claim.withdraws else {}),
        )


@dataclass(frozen=True, slots=True)
class Extraction:
    messages: Sequence[Message]
    earlier: Sequence[Message]
    """The stored messages that came just before."""
    claims: Sequence[CapturedClaim]
    late_echoes: Sequence[CapturedClaim]
    """Claims of a stored message, found again with the reply that has only now arrived."""
    claim_chances: Mapping[str, Sequence[float]]
    """For each passage of each message, the chance that it states something lasting."""


def captured_claim(claim: Claim, messages: Sequence[Message]) -> CapturedClaim:
    evidence = []
    for span in claim.spans:
        said = messages[span.turn]
        quote = said.text[span.start : span.end]
        evidence.append(
            Evidence(
                said.session_id, said.id, span.start, span.end, quote, said.role, said.timestamp
            )
        )
    return CapturedClaim(claim, messages[claim.turn], tuple(evidence))


def _chances(passages: int, turn: Clauses, tags: Tags | None) -> list[float]:
    """Rates how likely each passage is to state something lasting, by both models."""
    chances = [0.0] * passages
    if tags is not None:
        by_clause = (tags.of("claim") + tags.of("echo")).tolist()
        for number, chance in zip(turn.passage_numbers, by_clause, strict=True):
            chances[number] = max(chances[number], chance)
    settles = chance_of(settling_odds(read_prompt(turn.text))) if turn.role == "user" else 0.0
    return [round((each + settles) / 2, 3) if each else 0.0 for each in chances]


def _previous_by_a_person(messages: Sequence[Message]) -> dict[str, str]:
    previous: dict[str, str] = {}
    last: dict[str, str] = {}
    for message in messages:
        previous[message.key] = last.get(message.session_id, "")
        if message.role == "user":
            last[message.session_id] = message.key
    return previous


def find_in_sessions(
    encoder: TextEncoder, earlier: Sequence[Message], new: Sequence[Message], *, capture: bool
) -> Extraction:
    sessions: dict[str, list[Message]] = defaultdict(list)
    opening_roles = {each.session_id: each.role for each in reversed(new)}
    last = {each.session_id: each for each in earlier}
    # A session's last message matters only to the other side's answer to it.
    context = [
        each for each in last.values() if opening_roles.get(each.session_id, each.role) != each.role
    ]
    for message in (*context, *new):
        sessions[message.session_id].append(message)
    encoder.prepare("message", [each.text for each in (*context, *new)])
    stored = {each.key for each in context}
    found, chances = [], {}
    for messages in sessions.values():
        readings = [encoder.read("message", each.text) for each in messages]
        turns = [
            own_clauses(m.role, reading) for m, reading in zip(messages, readings, strict=True)
        ]
        tags = tag(load_weights("tagger"), turns)
        found += [captured_claim(claim, messages) for claim in find_claims(turns, tags) if capture]
        for message, reading, turn, own in zip(messages, readings, turns, tags, strict=True):
            chances[message.key] = _chances(len(reading.parts), turn, own)
    order = {message.key: at for at, message in enumerate(new)}
    follows = _previous_by_a_person([*earlier, *new])
    claims = [
        replace(each, follows=follows[each.message.key])
        for each in found
        # What a script says holds for that one run, as with "never use any tools".
        if each.message.key not in stored and each.message.own
    ]
    claims.sort(key=lambda each: (each.message.timestamp, order[each.message.key]))
    wordings = ((each.claim.content, each.claim.label, each.claim.reason) for each in claims)
    encoder.prepare("memory", [searchable_text(*each) for each in wordings])
    return Extraction(
        new, earlier, claims, [each for each in found if each.message.key in stored], chances
    )
