"""Trains the clause tagger. `waggle.capture.tagger` runs the same network in NumPy."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from torch import nn
from torch.nn import functional

from training.sessions import Session, clause_marks
from waggle.capture.models.network import DIMENSION
from waggle.capture.models.sequences import BUCKETS, distinct_sequences, hashed_sequences
from waggle.capture.models.tagger import CLAIM_TYPES, FLAGS, LABELS, SEQUENCE_STEP, VECTOR_SCALE
from waggle.capture.models.tagger_inputs import Clauses, informative_neighbours, likeness, shapes

BAG, CLAUSE, HIDDEN = 24, 96, 96
EPOCHS = 18
RATES = [1.5e-2, 3e-3]
SEQUENCE_DROPOUT, VECTOR_DROPOUT = 0.8, 0.5
SESSIONS_A_STEP = 16
WITHOUT_VECTORS = 0.25
WITHOUT_REPLIES = 0.25
WITHOUT_EARLIER = 0.15
BESIDE_PASTED = 0.2
REAL_SHARE_AN_EPOCH = 0.5
UNKNOWN = -100
"""A label that the loss passes over."""
_REPLY_CLAUSES_A_LABEL = 8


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


def _rows(session: Session, turns: list[Clauses]) -> Rows:
    buckets, dense, alike, messages, labels, flags = [], [], [], [], [], []
    is_real = session.conversation.language == "real"
    replacing = {m.key for turn in session.marked for m in turn.marks if m.replaces}
    for at, (marked, turn) in enumerate(zip(session.marked, turns, strict=True)):
        if not turn.clauses:
            continue
        beside = informative_neighbours(turns, at)
        buckets += [hashed_sequences(turn.clause_text(n)) for n in range(len(turn.clauses))]
        dense.append(np.hstack([turn.vectors * VECTOR_SCALE, shapes(turn)]))
        alike.append(np.hstack([likeness(turn, None if n is None else turns[n]) for n in beside]))
        messages += [[at, *(-1 if n is None else n for n in beside)]] * len(turn.clauses)
        marks = clause_marks(marked, turn)
        for mark, before in zip(marks, [None, *marks], strict=False):
            name = mark.name if mark else "none"
            label = LABELS.index(name if name in LABELS else "claim")
            # A real reply has dozens of clauses, which would drown the prompts' own.
            spare = is_real and turn.role != "user" and len(labels) % _REPLY_CLAUSES_A_LABEL
            labels.append(UNKNOWN if spare or (not mark and at in session.unknown) else label)
            # -1 leaves a flag out of the loss where it has no meaning.
            continues = float(mark is before) if mark and before else -1
            opens = (
                mark
                and not is_real
                and mark.key != "-"
                and (mark.opens_claim or mark.name == "offer")
            )
            flags.append([continues, float(mark.key in replacing) if opens else -1])
    return Rows(
        np.concatenate(buckets),
        np.array([len(each) for each in buckets]),
        np.concatenate(dense),
        np.concatenate(alike),
        np.array(messages),
        np.array(labels),
        np.array(flags, np.float32),
    )


def _examples(sessions: list[Session]) -> list[tuple[Rows, Rows]]:
    """Each session with the model's vectors, and as it looks without them."""
    return [
        (
            _rows(each, each.turns),
            _rows(each, [replace(t, vectors=t.vectors * 0) for t in each.turns]),
        )
        for each in sessions
        if any(turn.clauses for turn in each.turns)
    ]


def _varied(rows: Rows, chance: np.random.Generator) -> Rows:
    """Messages often arrive without their neighbours, or with code that the examples lack."""
    alike, messages, dense = rows.alike.copy(), rows.messages.copy(), rows.dense.copy()
    half, number = alike.shape[1] // 2, rows.messages[:, 0]

    def some(share: float) -> np.ndarray:
        return (chance.random(number.max() + 1) < share)[number]

    unanswered = some(WITHOUT_REPLIES)
    alike[unanswered, half:], messages[unanswered, 2] = 0, -1
    needs_earlier = np.isin(rows.labels, [LABELS.index("accept"), LABELS.index("echo")])
    alone = some(WITHOUT_EARLIER) & ~np.isin(number, number[needs_earlier])
    alike[alone, :half], messages[alone, 1] = 0, -1
    dense[some(BESIDE_PASTED), 2 * DIMENSION + 1] = 1
    return replace(rows, alike=alike, messages=messages, dense=dense)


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
        dropout = partial(functional.dropout, training=self.training)
        counts, messages = batch["counts"], batch["messages"]
        shares = dropout(counts.rsqrt().repeat_interleave(counts), SEQUENCE_DROPOUT)
        bags = self.sequences(batch["buckets"], counts.cumsum(0) - counts, shares)
        vectors, shape = batch["dense"].tensor_split([2 * DIMENSION], dim=1)
        dense = torch.cat([dropout(vectors, VECTOR_DROPOUT), shape], dim=1)
        own = (self.clause(dense) + self.bag(dropout(bags, 0.3))).relu()
        owner = messages[:, :1].expand_as(own)
        pooled = own.new_zeros(int(messages.max()) + 1, CLAUSE).scatter_reduce(
            0, owner, own, "amax"
        )
        beside = [own.roll(by, 0) * (owner.roll(by, 0) == owner) for by in (1, -1)]
        window = dropout(torch.cat([own, *beside], dim=1), 0.2)
        whole = dropout(pooled[messages].flatten(1), 0.3)
        hidden = (self.window(window) + self.whole(whole) + self.alike(batch["alike"])).relu()
        return self.output(dropout(hidden, 0.1))


def _loss(scores: torch.Tensor, labels: torch.Tensor, flags: torch.Tensor) -> torch.Tensor:
    labelled, flagged = scores.tensor_split([len(LABELS)], dim=1)
    by_flag = functional.binary_cross_entropy_with_logits(
        flagged, flags.clamp(min=0), (flags >= 0).float()
    )
    return functional.cross_entropy(labelled, labels) + 2 * by_flag


def _train_one(
    written: list[tuple[Rows, Rows]], real: list[tuple[Rows, Rows]], seed: int
) -> Tagger:
    torch.manual_seed(seed)
    chance = np.random.default_rng(seed)
    network = Tagger(written[0][0])
    table, *layers = network.parameters()
    optimiser = torch.optim.AdamW(
        [{"params": [table], "weight_decay": 0.05}, {"params": layers, "weight_decay": 0.1}],
        fused=True,
    )
    sampled = int(len(real) * REAL_SHARE_AN_EPOCH)
    starts = range(0, len(written) + sampled, SESSIONS_A_STEP)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATES, EPOCHS * len(starts), pct_start=0.1
    )
    for _ in range(EPOCHS):
        sessions = [*written, *(real[n] for n in chance.permutation(len(real))[:sampled])]
        order = chance.permutation(len(sessions))
        epoch = [
            _varied(sessions[n][int(chance.random() < WITHOUT_VECTORS)], chance) for n in order
        ]
        for start in starts:
            batch = _batch(epoch[start : start + SESSIONS_A_STEP])
            optimiser.zero_grad()
            _loss(network(batch), batch["labels"], batch["flags"]).backward()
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


def _train_types(sessions: list[Session]) -> dict[str, np.ndarray]:
    """A linear model, which learns the rare types' wordings better than the network does."""
    marks = [(t, m) for s in sessions for t in s.marked for m in t.marks if m.name in CLAIM_TYPES]
    buckets = [distinct_sequences(turn.text[mark.start : mark.end]) for turn, mark in marks]
    counts = np.array([len(each) for each in buckets])
    rows = csr_matrix(
        (np.repeat(counts**-0.5, counts), np.concatenate(buckets), np.cumsum([0, *counts])),
        shape=(len(marks), BUCKETS),
    )
    types = np.array([CLAIM_TYPES.index(mark.name) for _, mark in marks])
    # Halfway to equal classes: most claims are decisions, and the rest must still be heard.
    shares = dict(enumerate((len(types) / np.bincount(types)) ** 0.6))
    model = LogisticRegression(C=3, class_weight=shares, max_iter=300).fit(rows, types)
    return {
        "types": model.coef_.T.astype(np.float32).round(2),
        "types_bias": model.intercept_.astype(np.float32),
    }


def ensemble(members: list[dict[str, np.ndarray]]) -> dict[str, np.ndarray]:
    joined = {name: [each[name] for each in members] for name in members[0]}
    return {
        name: np.mean(arrays, axis=0).round(2)
        if name.startswith("types")
        else np.concatenate(arrays, axis=int(name == "sequences"))
        for name, arrays in joined.items()
    }


def train(
    sessions: list[Session], real: list[Session], seed: int
) -> tuple[Tagger, dict[str, np.ndarray]]:
    """The network, and its weights as an ensemble of one."""
    network = _train_one(_examples(sessions), _examples(real), seed).eval()
    table = network.sequences.weight.detach().numpy()
    stored = np.rint(table / SEQUENCE_STEP).clip(-127, 127).astype(np.int8)
    return network, stacked_layers([network]) | _train_types(sessions) | {"sequences": stored}


def label_chances(network: Tagger, session: Session) -> np.ndarray:
    """A row for each clause of the session."""
    scores = network(_batch([_rows(session, session.turns)]))
    return scores[:, : len(LABELS)].softmax(dim=1).detach().numpy()
