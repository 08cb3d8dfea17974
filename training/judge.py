"""Trains the judge of replacements, on the claims that a tagger finds in projects it never saw."""

import math
import random
from collections import Counter
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from functools import cache, partial

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from training.corpus import Mark
from training.sessions import Session
from waggle.capture import thresholds
from waggle.capture.compare.features import pair_features
from waggle.capture.compare.rarity import RARITY_BUCKETS, bucket
from waggle.capture.compare.statements import Statement, statement
from waggle.capture.extract.claims import find_claims
from waggle.capture.models.judge import Chances
from waggle.capture.models.network import Weights
from waggle.capture.models.tagger import tag
from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import memory_text
from waggle.engine.core.lineage import overlaps
from waggle.engine.core.similar import NEAREST
from waggle.engine.observe.extraction import captured_claim
from waggle.model.passages import Passage
from waggle.model.records import Memory, Message
from waggle.text.terms import content_terms

OUTCOMES = Chances._fields
HIDDEN = 64
EPOCHS = 6
BATCH = 128
PARAPHRASED_SHARE = 0.12
CROWD = 60
_START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class View:
    """The ways in which the same conversation may reach Waggle."""

    vectors: bool = True
    replies: bool = True
    one_sitting: bool = False
    crowded: bool = False
    """Beside memories of other projects, as in a project that has grown large."""
    sparse: bool = False
    """With only its likeliest rival and at most two more, as in a project that has just begun."""


@dataclass(frozen=True)
class Said:
    statement: Statement
    mark: Mark | None
    paraphrase: Statement | None
    sure: bool = True


@dataclass(frozen=True)
class Example:
    """One claim beside each of its rivals."""

    names: tuple[str, ...]
    rows: np.ndarray
    outcomes: list[int]
    restated: bool


def rarities(sessions: list[Session]) -> np.ndarray:
    """From 0 for a term in every message to 1 for one never seen."""
    table = np.ones(RARITY_BUCKETS, np.float32)
    for language in {each.conversation.language for each in sessions}:
        texts = [t.text for s in sessions if s.conversation.language == language for t in s.turns]
        counts = Counter(term for text in texts for term in set(content_terms(text)))
        for term, count in counts.items():
            rarity = 1 - math.log1p(count) / math.log(len(texts))
            table[bucket(term)] = min(table[bucket(term)], round(rarity, 2))
    return table


def _statement(memory: Memory, messages: list[Message], encoder: TextEncoder) -> Statement:
    own = encoder.read("memory", memory_text(memory)).passages(Passage(memory.id, 0, 0, "", 0.0))
    cited = {each.message_key for each in memory.evidence}
    talk = [
        passage
        for message in messages
        if message.key in cited
        for passage in encoder.read("message", message.text).passages(
            Passage(message.key, 0, 0, "", 0.0)
        )
        if overlaps(memory, passage)
    ]
    return statement(memory, own, talk)


def claims_said(
    sessions: list[Session], tagger: Weights, encoder: TextEncoder, view: View
) -> list[Said]:
    """What capture finds in one project, each claim with the mark that it stands on."""
    encoder = encoder if view.vectors else TextEncoder(None)
    said = []
    for number, session in enumerate(sessions):
        sitting = 0 if view.one_sitting else number
        began = _START + timedelta(days=14 * sitting, minutes=20 * number)
        messages = [
            Message(
                "",
                f"s{sitting}",
                f"{number}.{at}",
                turn.role,
                turn.text,
                began + timedelta(seconds=at),
            )
            for at, turn in enumerate(session.marked)
        ]
        turns = [t if view.vectors else replace(t, vectors=t.vectors * 0) for t in session.turns]
        claims = find_claims(turns, tag(tagger, turns))
        if not view.replies:
            claims = [
                replace(c, label="", spans=tuple(s for s in c.spans if s.turn <= c.turn))
                for c in claims
            ]
        for claim in claims:
            memory = captured_claim(claim, messages).memory(
                "", _START + timedelta(seconds=len(said))
            )
            span = claim.spans[0]
            marks = [
                mark
                for mark in session.marked[claim.turn].marks
                if mark.name != "why" and mark.start < span.end and span.start < mark.end
            ]
            paraphrase = None
            if claim.label and not claim.withdraws:
                later = memory.valid_from + timedelta(days=0 if view.one_sitting else 7, seconds=1)
                again = replace(
                    memory, content=claim.label, label="", reason="", evidence=(), valid_from=later
                )
                paraphrase = _statement(again, [], encoder)
            mark = max(marks, key=lambda each: bool(each.replaces), default=None)
            said.append(
                Said(
                    _statement(memory, messages, encoder),
                    mark,
                    paraphrase,
                    claim.chance >= thresholds.CLAIM,
                )
            )
    return said


def _rivals(
    new: Statement, holding: list[Said], crowd: list[Said], table: np.ndarray
) -> list[Said]:
    """The few that the engine would find: the nearest by vector and by word, and the latest."""
    others = [*crowd, *holding]
    cosines = [float(new.vector @ each.statement.vector) for each in others]
    shared = [
        sum(table[bucket(t)] for t in new.with_talk & each.statement.with_talk) for each in others
    ]
    chosen = {
        at for scores in (cosines, shared) for at in np.argsort(scores)[-NEAREST:] if scores[at] > 0
    }
    sitting = new.memory.session_id
    chosen.update(
        at
        for at in range(len(crowd), len(others))[-2:]
        if others[at].statement.memory.session_id == sitting
    )
    return [others[at] for at in sorted(chosen)]


def _outcome(new: Mark | None, old: Mark | None) -> int:
    if new and old and old.key in new.replaces:
        return OUTCOMES.index("replaces")
    return OUTCOMES.index("same" if new and old and new.key == old.key else "unrelated")


def pairs(
    said: list[Said], crowd: list[Said], table: np.ndarray, chance: random.Random, sparse: bool
) -> list[Example]:
    """For each claim, a row and an outcome for each of its rivals."""
    strangers = [Said(_from_long_ago(each.statement), None, None) for each in crowd]
    found, holding = [], []

    def judge(new: Statement, mark: Mark | None, others: list[Said]) -> None:
        if rivals := _rivals(new, others, strangers, table):
            if sparse:
                rivals.sort(
                    key=lambda e: (
                        _outcome(mark, e.mark),
                        len(new.with_talk & e.statement.with_talk),
                    )
                )
                rivals = [
                    *chance.sample(rivals[:-1], min(len(rivals) - 1, chance.choice([0, 0, 1, 2]))),
                    rivals[-1],
                ]
            features = pair_features([(new, each.statement) for each in rivals], table)
            rows = np.array([list(each.values()) for each in features], np.float32)
            outcomes = [_outcome(mark, each.mark) for each in rivals]
            found.append(
                Example(_shared(tuple(features[0])), rows, outcomes, bool(new.memory.label))
            )

    for each in said:
        judge(each.statement, each.mark, [o for o in holding if _source(o) != _source(each)])
        if not each.sure and not (each.mark and each.mark.replaces):
            continue
        holding = [o for o in holding if _outcome(each.mark, o.mark) != OUTCOMES.index("replaces")]
        holding.append(each)
        if each.paraphrase and each.mark and chance.random() < PARAPHRASED_SHARE:
            judge(each.paraphrase, each.mark, holding)
    return found


@cache
def _shared(names: tuple[str, ...]) -> tuple[str, ...]:
    """One copy for all the examples."""
    return names


def _source(said: Said) -> str:
    return said.statement.memory.evidence[0].message_key


def _from_long_ago(old: Statement) -> Statement:
    return replace(old, memory=replace(old.memory, session_id="", valid_from=_START, evidence=()))


class Judge(nn.Module):
    def __init__(self, inputs: int) -> None:
        super().__init__()
        self.first = nn.Linear(inputs, HIDDEN)
        self.second = nn.Linear(HIDDEN, HIDDEN)
        self.rivals = nn.Linear(HIDDEN, HIDDEN, bias=False)
        self.output = nn.Linear(HIDDEN, len(OUTCOMES))

    def forward(self, rows: torch.Tensor, present: torch.Tensor) -> torch.Tensor:
        dropout = partial(functional.dropout, training=self.training)
        own = dropout(self.first(dropout(rows, 0.05)).relu(), 0.2)
        strongest = (own * present[..., None]).amax(dim=1, keepdim=True)
        return self.output((self.second(own) + self.rivals(strongest)).relu())


def _train_one(
    rows: torch.Tensor, outcomes: torch.Tensor, shares: torch.Tensor, seed: int
) -> Judge:
    torch.manual_seed(seed)
    network = Judge(rows.shape[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.2, fused=True)
    steps = EPOCHS * math.ceil(len(rows) / BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 5e-3, steps, pct_start=0.1)
    for _ in range(EPOCHS):
        for batch in torch.randperm(len(rows)).split(BATCH):
            scores = network(rows[batch], outcomes[batch] >= 0).transpose(1, 2)
            losses = functional.cross_entropy(
                scores, outcomes[batch], ignore_index=-1, reduction="none"
            )
            optimiser.zero_grad()
            (losses.sum(dim=1) @ shares[batch] / BATCH).backward()
            optimiser.step()
            schedule.step()
    return network


def _shares(examples: list[Example]) -> torch.Tensor:
    """The examples restate changes more often than other claims. That must not become a cue."""
    cells = [(each.restated, OUTCOMES.index("replaces") in each.outcomes) for each in examples]
    both = Counter(cells)
    restated, replacing = (Counter(cell[side] for cell in cells) for side in (0, 1))
    return torch.tensor([restated[a] * replacing[b] / len(cells) / both[a, b] for a, b in cells])


def train(examples: dict[int, list[Example]]) -> tuple[list[Judge], dict[str, np.ndarray]]:
    """For each fold of examples, a network that never saw it. Also gives the inputs' scales."""
    everything = np.concatenate([each.rows for fold in examples.values() for each in fold])
    mean, spread = everything.mean(axis=0), everything.std(axis=0) + 0.02
    networks = []
    for fold in sorted(examples):
        others = [each for key, found in examples.items() if key != fold for each in found]
        rows = pad_sequence([torch.from_numpy((e.rows - mean) / spread) for e in others], True)
        outcomes = pad_sequence([torch.tensor(each.outcomes) for each in others], True, -1)
        networks.append(_train_one(rows, outcomes, _shares(others), fold).eval())
    return networks, {"mean": mean, "spread": spread, "names": np.array(examples[0][0].names)}
