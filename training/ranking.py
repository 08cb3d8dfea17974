"""Fits the ranking's weights through the real engine, and prints cross-validated figures.

    python -m training.ranking DATA

It reads LoCoMo, LongMemEval, JSQuAD and the real conversations from DATA/public, and `examples/`.
Message weights are fitted first, and then memory weights against the messages beside them.
"""

import json
import sys
import zlib
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from benchmarks import datasets
from benchmarks.datasets import Project, Question
from benchmarks.harness import progress
from training.members import hold_out
from training.outcomes import Labelled, example_set, real_set
from training.real import real_projects
from waggle import NewMessage, Settings, Waggle
from waggle.engine.read.answers import ProjectSearch
from waggle.engine.read.ordering import without_echoes
from waggle.engine.read.view import View
from waggle.model.passages import SearchFilter
from waggle.recall.query import read_query
from waggle.recall.ranking import Ranking
from waggle.recall.weights import WEIGHTS_FILE, Weighed, all_weights
from waggle.stores.protocol import Transaction

FOLDS = 5
PULL_TO_ZERO = 2e-4
# Set, not fitted: the questions hardly hold an identifier, while people who code often search one.
IDENTIFIERS = 2.0
# The glossary has nearly every word of the examples, and lacks many of a real project's own.
LEAST_IN_CJK = {"keywords": 0.5, "coverage_with_past": 2.0}
BORROWED = ("in_period", "speaker_named")
LENDER = "message between people"
FITTED_WHOLLY = (LENDER, "message by keywords between people")
# How much each set counts as a whole.
SHARES = {
    "message": {"locomo": 1.0, "longmemeval": 0.25, "jsquad": 0.3, "examples": 0.25, "real": 1.0},
    "memory": {
        "locomo": 0.15,
        "longmemeval": 0.15,
        "jsquad": 0.15,
        "examples": 1.5,
        "real": 1.0,
        "distilled": 1.0,
    },
}
_MISSED_BY_A_READER = 8
_START = datetime(2026, 1, 1, tzinfo=UTC)


@dataclass(frozen=True)
class Case:
    """One question's candidates. `fixed` scores belong to rivals whose weights are not fitted."""

    weight_set: str
    source: str
    fold: int
    names: list[str]
    signals: np.ndarray
    fixed: np.ndarray
    right: np.ndarray
    needed: int


def _as_project(labelled: Labelled, name: str = "") -> Project:
    stated_in = {each["key"]: each["messages"] for each in labelled.facts}
    questions = [Question(text, stated_in[key], key) for text, key in labelled.queries]
    return Project(name or labelled.name, labelled.messages, questions, labelled.facts)


def distill_by_labels(waggle: Waggle, project: Project) -> None:
    """The labels play the reader, who misses some facts."""
    facts = [each for each in project.facts if each["weight"] == "core" and not each["replaced_by"]]
    while (batch := waggle.next_batch(project=project.name)).id:
        shown = {each.message.id for each in batch.turns}
        memories = [
            {"content": fact["text"], "node_type": "fact", "message_ids": cited}
            for number, fact in enumerate(facts)
            if number % _MISSED_BY_A_READER and (cited := sorted(shown & set(fact["messages"])))
        ]
        waggle.answer_batch(batch.id, memories, project=project.name)


def _matrix(weighed: Weighed) -> tuple[list[str], np.ndarray]:
    return list(weighed.signals), np.column_stack(list(weighed.signals.values())).astype(np.float32)


def _case(
    waggle: Waggle,
    kind: str,
    vectors: bool,
    source: str,
    project: Project,
    question: Question,
    tx: Transaction,
) -> Case | None:
    view = View(waggle, tx, waggle.finder.choose(tx, project.name))
    project_id = view.project_id
    query = read_query(question.text, waggle.model() if vectors else None)
    if vectors and query.embedding is None:
        return None
    ranking = Ranking(tx, project_id, query, SearchFilter(), _START + timedelta(days=300), 10)
    project_search = ProjectSearch(view, ranking, SearchFilter())
    answers, rivals = project_search.messages(), []
    if kind == "memory":
        messages, answers = answers, project_search.memories(answers, with_history=False)
        # A guess ranks at least as high as its message, so that message competes too.
        rivals = without_echoes(
            messages, [each for each in project_search.cited if not each.is_guess]
        )
        ids = [each.memory.message_ids for each in answers]
    else:
        answers = [
            each for each in answers if not (question.fact and project_search.is_history(each))
        ]
        ids = [[each.passage.owner.partition("\x1f")[2]] for each in answers]
    ids += [[each.passage.owner.partition("\x1f")[2]] for each in rivals]
    right = np.array([not set(each).isdisjoint(question.evidence) for each in ids])
    if not answers:
        return None
    names, signals = _matrix(answers[0].weighed)
    signals = np.vstack(
        [signals[[each.row for each in answers]], np.zeros((len(rivals), len(names)), np.float32)]
    )
    fixed = np.array([0.0] * len(answers) + [each.score for each in rivals], np.float32)
    fold = (
        zlib.crc32(
            (
                question.text if source in ("jsquad", "longmemeval") else project.name.split()[0]
            ).encode()
        )
        % FOLDS
    )
    return Case(
        answers[0].weighed.weight_set,
        source,
        fold,
        names,
        signals,
        fixed,
        right,
        1 if question.fact else len(set(question.evidence)),
    )


def gather(waggle: Waggle, sets: dict[str, list[Project]], kind: str, vectors: bool) -> list[Case]:
    asked = [(s, p, q) for s, projects in sets.items() for p in projects for q in p.questions]
    asked = [each for each in asked if each[0] in SHARES[kind]]
    if kind == "memory":
        # The public sets only show when a memory must yield to a message, and a sample does that.
        asked = [each for at, each in enumerate(asked) if each[2].fact or at % 3 == 0]
    cases = (
        waggle.read(partial(_case, waggle, kind, vectors, *each))
        for each in progress(asked, f"Asking for each {kind}")
    )
    return [each for each in cases if each]


def fit(cases: list[Case], counts_for: dict[str, float]) -> np.ndarray:
    """A softmax over each question's candidates, towards those that are right."""
    cases = [each for each in cases if each.right.any()]
    pad = partial(torch.nn.utils.rnn.pad_sequence, batch_first=True)
    signals = pad([torch.from_numpy(each.signals) for each in cases])
    fixed = pad([torch.from_numpy(each.fixed) for each in cases], padding_value=-1e4)
    right = pad([torch.from_numpy(each.right) for each in cases])
    sizes = {source: sum(each.source == source for each in cases) for source in counts_for}
    shares = torch.tensor(
        [counts_for[c.source] / sizes[c.source] / max(c.needed, c.right.sum()) for c in cases]
    )
    # Sharing a word with the query never counts against a candidate.
    least = {name: 0.0 for name in cases[0].names if name.startswith(("keywords", "coverage"))}
    least |= LEAST_IN_CJK if cases[0].weight_set.endswith("CJK") else {}
    bounded = torch.tensor([name in least for name in cases[0].names])
    floors = torch.tensor([least.get(name, 0.0) for name in cases[0].names])
    free = torch.full((signals.shape[2],), 0.1, requires_grad=True)
    optimiser = torch.optim.LBFGS([free], max_iter=200, line_search_fn="strong_wolfe")

    def weights() -> torch.Tensor:
        return torch.where(bounded, floors + free.square(), free)

    def loss() -> torch.Tensor:
        optimiser.zero_grad()
        scores = signals @ weights() + fixed
        # Each right candidate competes with the wrong ones only.
        wrong = scores.masked_fill(right, -1e4).logsumexp(dim=1, keepdim=True)
        total = (torch.nn.functional.softplus(wrong - scores) * right).sum(dim=1) @ shares.float()
        total = total + PULL_TO_ZERO * weights().square().sum()
        total.backward()
        return total

    optimiser.step(loss)
    return weights().detach().numpy()


def report(name: str, cases: list[Case], counts_for: dict[str, float]) -> None:
    found: dict[str, list[tuple[float, ...]]] = {}
    for fold in range(FOLDS):
        weights = fit([each for each in cases if each.fold != fold], counts_for)
        for case in (each for each in cases if each.fold == fold):
            right = case.right[np.argsort(-(case.signals @ weights + case.fixed))]
            shares = (min(1.0, right[:first].sum() / case.needed) for first in (10, None))
            found.setdefault(case.source, []).append((right[0], right[:3].any(), *shares))
    for source, rows in found.items():
        first, three, ten, pool = np.mean(rows, axis=0)
        print(
            f"{name}, {source}: first right {first:.3f}, in the first three {three:.3f}, "
            f"in the first ten {ten:.3f}, in the pool {pool:.3f}"
        )


def fit_all(waggle: Waggle, sets: dict[str, list[Project]]) -> None:
    for kind in ("message", "memory"):
        by_weights: dict[str, list[Case]] = {}
        for case in (*gather(waggle, sets, kind, True), *gather(waggle, sets, kind, False)):
            by_weights.setdefault(case.weight_set, []).append(case)
        for name, cases in sorted(by_weights.items(), key=lambda each: each[0] != LENDER):
            report(name, cases, SHARES[kind])
            fitted = zip(cases[0].names, fit(cases, SHARES[kind]).tolist(), strict=True)
            # The memories' fit must see the new scores of the messages.
            all_weights()[name] = {
                signal: round(weight, 2) for signal, weight in fitted if round(weight, 2)
            }
            all_weights()[name]["identifiers"] = IDENTIFIERS
            # Only English questions about messages name a period or a speaker often enough.
            for signal in BORROWED if name not in FITTED_WHOLLY else ():
                if signal in cases[0].names:
                    all_weights()[name][signal] = all_weights()[LENDER][signal]
    WEIGHTS_FILE.write_text(json.dumps(all_weights(), indent=2) + "\n", encoding="utf-8")


def read_sets(data: Path) -> dict[str, list[Project]]:
    return {
        "locomo": datasets.locomo(data),
        "longmemeval": datasets.longmemeval(data),
        "jsquad": datasets.jsquad(data),
        "examples": [_as_project(each) for each in example_set()],
        "real": [_as_project(each) for each in real_set(data)],
        "distilled": [_as_project(each, f"{each.name} distilled") for each in real_set(data)],
    }


def feed(waggle: Waggle, sets: dict[str, list[Project]], folds: dict[str, int]) -> None:
    """Capture meets each real project with the members that never saw it."""
    for project in progress([each for projects in sets.values() for each in projects], "Feeding"):
        hold_out(folds.get(project.name.removesuffix(" distilled")))
        waggle.observe([NewMessage(**each) for each in project.messages], project=project.name)
    for project in sets["distilled"]:
        distill_by_labels(waggle, project)


def main(data: Path) -> None:
    torch.set_num_threads(1)
    sets = read_sets(data)
    with (
        TemporaryDirectory() as folder,
        Waggle(Settings(db_path=Path(folder, "fit.db")), folder=None) as waggle,
    ):
        feed(waggle, sets, {each.name: each.fold for each in real_projects(data)})
        fit_all(waggle, sets)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
