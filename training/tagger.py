"""Trains the clause tagger. `waggle.capture.tagger` runs the same network in NumPy."""

import random
from dataclasses import dataclass, replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from training.sessions import Session, clause_marks
from waggle.capture.features import BUCKETS, Turn, hashed_sequences, likeness, neighbours, shapes
from waggle.capture.tagger import FLAGS, LABELS, VECTOR_SCALE

BAG, CLAUSE, HIDDEN = 24, 96, 96
EPOCHS = 22
RATES = [1.5e-2, 3e-3]
SEQUENCE_DROPOUT, VECTOR_DROPOUT = 0.8, 0.5
SESSIONS_A_STEP = 12
WITHOUT_VECTORS = 0.25
WITHOUT_REPLIES = 0.2


@dataclass(frozen=True)
class Rows:
    """One session's clauses. Message numbers are -1 where there is no such neighbour."""

    buckets: np.ndarray
    counts: np.ndarray
    dense: np.ndarray
    alike: np.ndarray
    messages: np.ndarray
    labels: np.ndarray
    flags: np.ndarray


def _rows(session: Session, turns: list[Turn]) -> Rows:
    buckets, dense, alike, messages, labels, flags = [], [], [], [], [], []
    for at, (marked, turn) in enumerate(zip(session.marked, turns, strict=True)):
        if not turn.clauses:
            continue
        beside = neighbours(turns, at)
        buckets += [hashed_sequences(turn.clause_text(n)) for n in range(len(turn.clauses))]
        dense.append(np.hstack([turn.vectors * VECTOR_SCALE, shapes(turn)]))
        alike.append(np.hstack([likeness(turn, None if n is None else turns[n]) for n in beside]))
        messages += [[at, *(-1 if n is None else n for n in beside)]] * len(turn.clauses)
        marks = clause_marks(marked, turn)
        for mark, before in zip(marks, [None, *marks], strict=False):
            name = {"repeat": "decision"}.get(mark.name, mark.name) if mark else "none"
            labels.append(LABELS.index(name))
            # -1 leaves a flag out of the loss where it has no meaning.
            continues = float(mark is before) if mark and before else -1
            flags.append(
                [continues, float(bool(mark.replaces)) if mark and mark.opens_claim else -1]
            )
    return Rows(
        np.concatenate(buckets),
        np.array([len(each) for each in buckets]),
        np.concatenate(dense),
        np.concatenate(alike),
        np.array(messages),
        np.array(labels),
        np.array(flags, np.float32),
    )


def examples(sessions: list[Session]) -> list[tuple[Rows, Rows]]:
    """Each session with the model's vectors, and as it looks without them."""
    return [
        (
            _rows(each, each.turns),
            _rows(each, [replace(t, vectors=t.vectors * 0) for t in each.turns]),
        )
        for each in sessions
        if any(turn.clauses for turn in each.turns)
    ]


def _without_replies(rows: Rows) -> Rows:
    alike, messages = rows.alike.copy(), rows.messages.copy()
    alike[:, alike.shape[1] // 2 :], messages[:, 2] = 0, -1
    return replace(rows, alike=alike, messages=messages)


def _batch(sessions: list[Rows]) -> dict[str, torch.Tensor]:
    firsts = np.cumsum([0, *(each.messages.max() + 1 for each in sessions)])
    shifted = [
        replace(each, messages=np.where(each.messages < 0, firsts[-1], each.messages + first))
        for each, first in zip(sessions, firsts, strict=False)
    ]
    return {
        name: torch.from_numpy(np.concatenate([getattr(each, name) for each in shifted]))
        for name in Rows.__dataclass_fields__
    }


class Tagger(nn.Module):
    def __init__(self, sample: Rows) -> None:
        super().__init__()
        self.sequences = nn.EmbeddingBag(BUCKETS, BAG, mode="sum")
        nn.init.normal_(self.sequences.weight, std=0.01)
        self.bag = nn.Linear(BAG, CLAUSE, bias=False)
        self.clause = nn.Linear(sample.dense.shape[1], CLAUSE)
        self.window = nn.Linear(3 * CLAUSE, HIDDEN)
        self.whole = nn.Linear(3 * CLAUSE, HIDDEN, bias=False)
        self.alike = nn.Linear(sample.alike.shape[1], HIDDEN, bias=False)
        self.output = nn.Linear(HIDDEN, len(LABELS) + len(FLAGS))

    def forward(self, batch: dict[str, torch.Tensor]) -> torch.Tensor:
        counts, messages = batch["counts"], batch["messages"]
        shares = functional.dropout(counts.rsqrt().repeat_interleave(counts), SEQUENCE_DROPOUT)
        bags = self.sequences(batch["buckets"], counts.cumsum(0) - counts, shares)
        vectors, shape = batch["dense"].tensor_split([-12], dim=1)
        dense = torch.cat([functional.dropout(vectors, VECTOR_DROPOUT), shape], dim=1)
        own = (self.clause(dense) + self.bag(functional.dropout(bags, 0.3))).relu()
        owner = messages[:, :1].expand_as(own)
        pooled = own.new_zeros(int(messages.max()) + 1, CLAUSE).scatter_reduce(
            0, owner, own, "amax"
        )
        beside = [own.roll(by, 0) * (owner.roll(by, 0) == owner) for by in (1, -1)]
        window = functional.dropout(torch.cat([own, *beside], dim=1), 0.2)
        whole = functional.dropout(pooled[messages].flatten(1), 0.3)
        hidden = (self.window(window) + self.whole(whole) + self.alike(batch["alike"])).relu()
        return self.output(functional.dropout(hidden, 0.1))


def _train_one(sessions: list[tuple[Rows, Rows]], seed: int) -> Tagger:
    torch.manual_seed(seed)
    chance = random.Random(seed)
    network = Tagger(sessions[0][0])
    table, *layers = network.parameters()
    optimiser = torch.optim.AdamW(
        [{"params": [table], "weight_decay": 0.05}, {"params": layers, "weight_decay": 0.1}],
        fused=True,
    )
    starts = range(0, len(sessions), SESSIONS_A_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATES, EPOCHS * len(starts), pct_start=0.1
    )
    for _ in range(EPOCHS):
        epoch = [
            each[chance.random() < WITHOUT_VECTORS]
            for each in chance.sample(sessions, len(sessions))
        ]
        epoch = [_without_replies(e) if chance.random() < WITHOUT_REPLIES else e for e in epoch]
        for start in starts:
            batch = _batch(epoch[start : start + SESSIONS_A_STEP])
            scores, flags = network(batch), batch["flags"]
            loss = functional.cross_entropy(scores[:, : len(LABELS)], batch["labels"])
            flag_loss = functional.binary_cross_entropy_with_logits(
                scores[:, len(LABELS) :], flags.clamp(min=0), weight=(flags >= 0).float()
            )
            optimiser.zero_grad()
            (loss + 2 * flag_loss).backward()
            optimiser.step()
            schedule.step()
    return network


def stacked_layers(members: list[nn.Module]) -> dict[str, np.ndarray]:
    """The members' linear layers in the form that `waggle.capture.network.layer` takes."""
    weights = {}
    for name, module in members[0].named_children():
        if isinstance(module, nn.Linear):
            layers = [member.get_submodule(name) for member in members]
            weights[name] = np.stack([each.weight.detach().numpy().T for each in layers])
            if module.bias is not None:
                weights[f"{name}_bias"] = np.stack(
                    [each.bias.detach().numpy()[None] for each in layers]
                )
    return weights


def train(sessions: list[tuple[Rows, Rows]], members: int) -> dict[str, np.ndarray]:
    networks = [_train_one(sessions, seed) for seed in range(members)]
    table = np.hstack([each.sequences.weight.detach().numpy() for each in networks])
    # Six bits a weight lose nothing that can be measured, and compress well.
    scale = np.quantile(np.abs(table), 0.9995) / 31
    return stacked_layers(networks) | {
        "sequences": np.rint(table / scale).clip(-127, 127).astype(np.int8),
        "sequence_scale": np.float32(scale),
    }
