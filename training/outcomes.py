"""Runs labelled projects through the real engine, and counts what came of capture's verdicts."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks import datasets
from training.corpus import read_all
from training.members import hold_out
from training.real import Json, real_projects
from training.sessions import fold_of
from waggle import Memory, Message, NewMessage, Settings, Waggle
from waggle.embedding.base import Embedder, Embedding
from waggle.embedding.loader import ModelLoader
from waggle.replies import injection

Tally = dict[str, list[bool]]
_START = datetime(2026, 1, 1, tzinfo=UTC)
_EXAMPLES_STEP = 3


@dataclass(frozen=True)
class Labelled:
    name: str
    fold: int | None
    messages: list[Json]
    facts: list[Json]
    """Each has `key`, `messages` and `replaced_by`, and for real talk `weight` and `by`."""
    queries: list[tuple[str, str]]
    """A question, and the key of the fact that answers it."""


class Remembering:
    """A model that embeds each text once, however many runs ask for it."""

    def __init__(self, model: Embedder) -> None:
        self.name, self.dimension, self.understands = model.name, model.dimension, model.understands
        self._model, self.known = model, dict[tuple[str, ...], Embedding]()

    def embed(self, texts: Sequence[Sequence[str]]) -> list[Embedding]:
        new = list({tuple(each) for each in texts} - self.known.keys())
        self.known.update(zip(new, self._model.embed(new) if new else (), strict=True))
        return [self.known[tuple(each)] for each in texts]


def real_set(data: Path) -> list[Labelled]:
    return [
        Labelled(
            each.name,
            each.fold,
            [
                {k: v for k, v in m.items() if k != "session"} | {"session_id": m["session"]}
                for m in each.messages
            ],
            each.facts,
            [(query["query"], query["fact"]) for query in each.queries],
        )
        for each in real_projects(data)
    ]


def tidy_set(data: Path) -> list[Labelled]:
    """No model was fitted on these."""
    return [
        Labelled(p.name, None, p.messages, p.facts, [(q.text, q.fact) for q in p.questions])
        for p in datasets.conversations(data)
    ]


def example_set() -> Iterator[Labelled]:
    for number, conversation in enumerate(read_all()[::_EXAMPLES_STEP]):
        turns = list(enumerate(conversation.turns))
        marks = [(str(at), mark) for at, turn in turns for mark in turn.marks]
        messages = [
            {
                "id": str(at),
                "role": turn.role,
                "text": turn.text,
                "session_id": f"s{turn.session}",
                "timestamp": _START + timedelta(days=14 * turn.session, minutes=at),
            }
            for at, turn in turns
        ]
        facts = [
            {
                "key": key,
                "messages": [at for at, mark in marks if mark.key == key],
                "replaced_by": next((m.key for _, m in marks if key in m.replaces), None),
            }
            for key in sorted(conversation.keys)
        ]
        queries = [(text, key) for key, text in conversation.questions]
        name = f"{conversation.name}-{number}"
        yield Labelled(name, fold_of(conversation), messages, facts, queries)


def feed(waggle: Waggle, project: Labelled) -> None:
    for _, session in groupby(project.messages, lambda each: each["session_id"]):
        waggle.observe([NewMessage(**each) for each in session], project=project.name)


def _count(waggle: Waggle, project: Labelled, tally: Tally, briefs: list[str]) -> None:
    def stated_by(record: Memory | Message) -> list[Json]:
        ids = set(record.message_ids if isinstance(record, Memory) else [record.id])
        return [each for each in project.facts if not ids.isdisjoint(each["messages"])]

    def follows(later: Memory, earlier: Memory) -> bool:
        keys = {each["key"] for each in stated_by(later)}
        return any(keys & {each["key"], each["replaced_by"]} for each in stated_by(earlier))

    memories = {each.id: each for each in waggle.memories(include_superseded=True)}
    brief = injection.brief(waggle)
    briefs.append(f"# {project.name}\n{brief.text}")
    briefed = [stated_by(memories[each]) for each in brief.ids]
    core = [f for f in project.facts if not f["replaced_by"] and f.get("weight", "core") == "core"]
    tally["Brief lines from a core fact"] += [any(f in core for f in each) for each in briefed]
    tally["Brief lines with nothing lasting"] += [not each for each in briefed]
    tally["Core facts briefed"] += [
        any(fact in each for each in briefed) for fact in core if fact.get("by") != "agent"
    ]
    tally["Noticed from a fact"] += [
        bool(stated_by(m)) for m in memories.values() if not m.established
    ]
    for fact in project.facts:
        own = [each for each in memories.values() if fact in stated_by(each)]
        if own and not fact["replaced_by"]:
            tally["True facts retired"].append(not any(each.holds for each in own))
        elif own:
            tally["Replaced facts marked"].append(all(m.challenged_by or not m.holds for m in own))
    for memory in memories.values():
        tally["Replacements right"] += [follows(memory, memories[e]) for e in memory.supersedes]
        tally["Challenges right"] += [follows(memories[e], memory) for e in memory.challenged_by]
    for question, key in project.queries:
        found = [each.record for each in waggle.search(question).results[:3]]
        hits = [any(fact["key"] == key for fact in stated_by(each)) for each in found]
        tally["Answer first"].append(any(hits[:1]))
        tally["Answer in three"].append(any(hits))
        tally["Replaced answer first, unmarked"].append(
            bool(found)
            and not hits[0]
            and any(each["replaced_by"] for each in stated_by(found[0]))
            and not (
                found[0].challenged_by if isinstance(found[0], Memory) else found[0].superseded
            )
        )


def outcomes(projects: Sequence[Labelled], model: Embedder) -> tuple[Tally, list[str]]:
    """Each project meets the models' members that never saw it. Also gives the briefs."""
    tally: Tally = defaultdict(list)
    briefs: list[str] = []
    models = ModelLoader(lambda: model)
    for fold, group in groupby(sorted(projects, key=lambda p: p.fold or 0), lambda p: p.fold):
        hold_out(fold)
        for project in group:
            with TemporaryDirectory() as folder:
                settings = Settings(db_path=Path(folder, "run.db"), project=project.name)
                with Waggle(settings, folder=None, models=models) as waggle:
                    feed(waggle, project)
                    _count(waggle, project, tally, briefs)
    return tally, briefs
