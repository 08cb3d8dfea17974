"""Fits the ranking's weights through the real engine, and prints cross-validated figures.

    python -m training.ranking DATA

It reads LoCoMo, LongMemEval, JSQuAD and the real conversations from DATA/public, and `examples/`.
Message weights are fitted first, and then memory weights against the messages beside them.
"""

import json
import sys
import zlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from benchmarks import datasets
from benchmarks.datasets import Project, Question
from benchmarks.harness import print_table, progress
from training.members import hold_out
from training.outcomes import Labelled, Remembering, example_set, real_set
from training.ranking_fit import SHARES, Case, Weights, fit_sets
from training.real import FOLDS
from waggle import Memory, NewMessage, Settings, Waggle
from waggle.embedding.loader import ModelLoader, load_model
from waggle.engine.read.answers import Answer, ProjectSearch
from waggle.engine.read.ordering import without_echoes
from waggle.engine.read.view import View
from waggle.model.passages import SearchFilter
from waggle.recall.query import read_query
from waggle.recall.ranking import Ranking
from waggle.recall.weights import WEIGHTS_FILE, all_weights
from waggle.settings import DEFAULT_MODEL
from waggle.stores.protocol import Transaction
from waggle.text.terms import mostly_cjk

MORE_QUESTIONS = Path(__file__).parent / "labels" / "questions.tsv"
"""Model-written: a project, the number of one of its labelled facts, and a question about that."""
_MISSED_BY_A_READER = 8
_ASKED_AT = datetime(2026, 1, 1, tzinfo=UTC) + timedelta(days=300)


class Asked(NamedTuple):
    source: str
    project: Project
    question: Question
    fold: int


def _more_questions() -> list[list[str]]:
    return [line.split("\t") for line in MORE_QUESTIONS.read_text(encoding="utf-8").splitlines()]


def _as_project(labelled: Labelled, name: str = "") -> Project:
    stated_in = {each["key"]: each["messages"] for each in labelled.facts}
    questions = [Question(text, stated_in[key], key) for text, key in labelled.queries]
    for project, number, text in _more_questions():
        if project == labelled.name:
            fact = labelled.facts[int(number)]
            questions.append(Question(text, fact["messages"], fact["key"]))
    return Project(name or labelled.name, labelled.messages, questions, labelled.facts)


def read_sets(data: Path) -> dict[str, list[Project]]:
    return {
        "locomo": datasets.locomo(data),
        "longmemeval": datasets.longmemeval(data),
        "jsquad": datasets.jsquad(data),
        "examples": [_as_project(each) for each in example_set()],
        "real": [_as_project(each) for each in real_set(data)],
        "distilled": [_as_project(each, f"{each.name} distilled") for each in real_set(data)],
    }


def questions_of(sets: dict[str, list[Project]]) -> Iterator[Asked]:
    """A project is in one fold, the same as for capture. A set of one is split by question."""
    for source, projects in sets.items():
        for number, project in enumerate(projects):
            for question in project.questions:
                key = number if len(projects) > 1 else zlib.crc32(question.text.encode())
                yield Asked(source, project, question, key % FOLDS)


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


def feed(waggle: Waggle, sets: dict[str, list[Project]]) -> None:
    """Capture meets each real project with the members that never saw it."""
    for source, projects in sets.items():
        for number, project in enumerate(progress(projects, f"Feeding {source}")):
            hold_out(number % FOLDS if source in ("real", "distilled") else None)
            waggle.observe([NewMessage(**each) for each in project.messages], project=project.name)
            if source == "distilled":
                distill_by_labels(waggle, project)


def _message_ids(answer: Answer) -> Sequence[str]:
    return answer.memory.message_ids if answer.memory else answer.passage.owner.split("\x1f")[1:]


def _case(waggle: Waggle, kind: str, vectors: bool, asked: Asked, tx: Transaction) -> Case | None:
    view, question = View(waggle, tx, waggle.finder.choose(tx, asked.project.name)), asked.question
    query = read_query(question.text, waggle.model() if vectors else None)
    ranking = Ranking(tx, view.project_id, query, SearchFilter(), _ASKED_AT, 10)
    search = ProjectSearch(view, ranking, SearchFilter())
    messages, rivals = search.messages(), []
    if kind == "memory":
        answers = search.memories(messages, with_history=False)
        # A guess ranks at least as high as its message, so that message competes too.
        rivals = without_echoes(messages, [each for each in search.cited if not each.is_guess])
    else:
        answers = [each for each in messages if not (question.fact and search.is_history(each))]
    if not answers or (weighed := answers[0].weighed) is None:
        return None
    signals = np.column_stack(list(weighed.signals.values()))[[each.row for each in answers]]
    return Case(
        weighed.weight_set,
        asked.source,
        asked.fold,
        list(weighed.signals),
        np.pad(signals, ((0, len(rivals)), (0, 0))).astype(np.float32),
        np.array([0.0] * len(answers) + [each.score for each in rivals], np.float32),
        np.array(
            [not set(question.evidence).isdisjoint(_message_ids(e)) for e in answers + rivals]
        ),
        any_will_do=bool(question.fact),
    )


def cases_of(waggle: Waggle, kind: str, number: int, asked: Asked) -> list[Case]:
    if asked.source not in SHARES[kind]:
        return []
    # The public sets only show when a memory must yield to a message, and a sample does that.
    if kind == "memory" and not asked.question.fact and number % 3:
        return []
    ways = (True,) if number % 2 else (True, False)
    return [case for way in ways if (case := waggle.read(partial(_case, waggle, kind, way, asked)))]


def scores(waggle: Waggle, asked: Asked) -> tuple[bool, bool, float]:
    """Whether a whole search is right at first and in three, and its share of evidence in ten."""
    found = waggle.search(asked.question.text, project=asked.project.name).results
    records, wanted = [each.record for each in found], set(asked.question.evidence)
    hits = [wanted & set(e.message_ids if isinstance(e, Memory) else [e.id]) for e in records]
    return any(hits[:1]), any(hits[:3]), len(set().union(*hits)) / len(wanted)


def report(waggle: Waggle, questions: Sequence[Asked], by_fold: Sequence[Weights]) -> None:
    """Searches with the weights that never saw the question's fold."""
    rows, more = defaultdict(list), {text for *_, text in _more_questions()}
    for asked in progress(questions, "Searching"):
        all_weights().update(by_fold[asked.fold])
        language = "Japanese or Chinese" if mostly_cjk(asked.question.text) else "English"
        source = asked.source + ", more questions" * (asked.question.text in more)
        rows[source, language].append(scores(waggle, asked))
    table = [(*key, len(each), *np.mean(each, axis=0).tolist()) for key, each in rows.items()]
    print_table(("Set", "Language", "Questions", "First", "In three", "Evidence in ten"), table)


def main(data: Path) -> None:
    sets, model = read_sets(data), Remembering(load_model(DEFAULT_MODEL))
    questions, by_fold = list(questions_of(sets)), [Weights() for _ in range(FOLDS)]
    with TemporaryDirectory() as folder:
        settings = Settings(db_path=Path(folder, "fit.db"))
        with Waggle(settings, folder=None, models=ModelLoader(lambda: model)) as waggle:
            feed(waggle, sets)
            for kind in ("message", "memory"):
                numbered = progress(list(enumerate(questions)), f"Asking for each {kind}")
                cases = [case for each in numbered for case in cases_of(waggle, kind, *each)]
                # The memories' fit must see the new scores of the messages.
                all_weights().update(fit_sets(kind, cases))
                for fold, weights in enumerate(by_fold):
                    weights.update(fit_sets(kind, [each for each in cases if each.fold != fold]))
            WEIGHTS_FILE.write_text(json.dumps(all_weights(), indent=2) + "\n", encoding="utf-8")
            report(waggle, questions, by_fold)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
