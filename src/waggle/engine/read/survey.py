"""Views over many memories at once: by time, by filter, by topic and by likeness."""

import math
import re
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from datetime import datetime
from itertools import chain
from typing import NamedTuple

import numpy as np

from waggle.embedding.base import stored_vectors
from waggle.embedding.encoder import embed_understood, with_embedding
from waggle.engine.core import inputs
from waggle.engine.core.editor import memory_text
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import label_messages
from waggle.engine.core.projects import ProjectChoice
from waggle.engine.read.view import View, read_project
from waggle.model.passages import IndexPartition, Passage
from waggle.model.records import HOLDING, Memory, Message, Relation
from waggle.model.times import parse_time
from waggle.stores.protocol import Transaction
from waggle.text.terms import content_terms

COMPARED = 10_000
"""Duplicates are sought among this many of the latest memories."""
_ROWS_AT_ONCE = 500
_EMBEDDED_AT_ONCE = 500
_MOST_TOPICS = 20


class Changes(NamedTuple):
    since: datetime
    added: list[Memory]
    superseded: list[Memory]
    relations: list[Relation]


def changes(engine: Engine, since: str, project: str = "") -> Changes:
    """What was learned or replaced since a date, or a span ago such as `24h` or `7d`."""
    start = parse_time(since, "since")

    def work(view: View) -> Changes:
        memories = view.list_memories((*HOLDING, "superseded"))
        ended = (m for m in memories if m.status == "superseded" and (m.valid_to or start) >= start)
        return Changes(
            start,
            view.show(each for each in memories if each.created_at >= start),
            view.show(ended),
            [each for each in view.list_relations() if each.created_at >= start],
        )

    return read_project(engine, project, work)


def filtered(
    memories: Sequence[Memory], node_types: Collection[str], tags: Collection[str], as_of: str
) -> list[Memory]:
    """Keeps those of any of these types, with any of these tags, that held then."""
    moment = parse_time(as_of, "as_of", end_of_day=True) if as_of else None
    return [
        each
        for each in memories
        if each.status != "dismissed"
        and (not node_types or each.node_type in node_types)
        and (not tags or not set(tags).isdisjoint(each.tags))
        and (moment is None or each.held_at(moment))
    ]


class Session(NamedTuple):
    id: str
    project: str
    started_at: datetime
    opening: Message | None
    """The person's first message, labelled if what it stated was replaced."""


class Scopes(NamedTuple):
    projects: list[str]
    agent_ids: list[str]
    sessions: list[Session]
    """The latest first."""


def scopes(engine: Engine, project: str = "") -> Scopes:
    """The projects, agents and sessions that hold anything: of one project, or of all."""

    def work(tx: Transaction) -> Scopes:
        projects, agents, sessions = set[str](), set[str](), list[Session]()
        known = tx.projects()
        choices = (
            [engine.finder.choose(tx, project)]
            if project
            else [ProjectChoice(p, known) for p in known]
        )
        for choice in choices:
            name, project_id = choice.project.name, choice.project.id
            started, openings = dict[str, datetime](), dict[str, Message]()
            memories = View(engine, tx, choice).list_memories(statuses=())
            for each in chain[Message | Memory](tx.scan_messages(project_id), memories):
                projects.add(name)
                agents.add(each.agent_id)
                if isinstance(each, Message):
                    started.setdefault(each.session_id, each.timestamp)
                    if each.role == "user" and each.text:
                        openings.setdefault(each.session_id, each)
                else:
                    started.setdefault(each.session_id, each.created_at)
            labelled = label_messages(tx, project_id, list(openings.values()))
            openings = {each.session_id: each for each in labelled}
            sessions += [Session(k, name, at, openings.get(k)) for k, at in started.items() if k]
        sessions.sort(key=lambda each: each.started_at, reverse=True)
        return Scopes(sorted(projects), sorted(agents - {""}), sessions)

    return engine.read(work)


def topics(memories: Sequence[Memory]) -> dict[str, list[Memory]]:
    """Groups by the tag or word that gathers most of the memories that are left, largest first."""
    members: dict[str, set[int]] = defaultdict(set)
    spellings: dict[str, Counter[str]] = defaultdict(Counter)
    for number, memory in enumerate(memories):
        for word in (*memory.tags, *re.findall(r"\w+", memory.content[:500])):
            for term in content_terms(word):
                members[term].add(number)
                spellings[term][word if word.isascii() else term] += 1
    left = set(range(len(memories)))
    found: dict[str, list[Memory]] = {}

    def worth(term: str) -> float:
        # A word that nearly every memory has tells none of them apart.
        count = len(members[term] & left)
        return (count > 1) * count * math.log(1 + len(memories) / len(members[term])) ** 2

    shared = [term for term, group in members.items() if len(group) > 1 and len(term) > 1]
    while (
        len(found) < _MOST_TOPICS and (best := max(shared, key=worth, default="")) and worth(best)
    ):
        name = spellings[best].most_common(1)[0][0]
        found[name if name not in found else best] = [
            memories[n] for n in sorted(members[best] & left)
        ]
        left -= members[best]
    return dict(sorted(found.items(), key=lambda topic: -len(topic[1])))


class Duplicates(NamedTuple):
    pairs: list[tuple[float, Memory, Memory]]
    compared: int
    without_vectors: int


def duplicates(engine: Engine, threshold: float, project: str = "") -> Duplicates:
    """Each memory with its closest other, if their cosine is this high."""
    inputs.number(threshold, "threshold", 0.5, 1)
    model = engine.model()

    def work(view: View) -> tuple[list[Memory], list[Passage]]:
        memories = view.show(view.list_memories(limit=COMPARED))
        partition = IndexPartition(view.project_id, "memory")
        return memories, view.tx.passages_of(partition, [each.id for each in memories])

    memories, passages = read_project(engine, project, work)
    if model is None:
        return Duplicates([], 0, len(memories))
    held, first = {m.id: m for m in memories}, {p.owner: p for p in reversed(passages)}
    unread = [each for each in first.values() if each.model != model.name]
    # Their vectors serve this answer alone, since a read stores nothing.
    now_read = unread[:_EMBEDDED_AT_ONCE]
    texts = [[memory_text(held[each.owner])[each.start : each.end]] for each in now_read]
    for passage, embedding in zip(now_read, embed_understood(model, texts) or (), strict=False):
        first[passage.owner] = with_embedding(passage, model.name, embedding)
    blobs = {key: p.vector for key, p in first.items() if p.model == model.name and p.vector}
    ids, pairs = list(blobs), []
    vectors = stored_vectors(list(blobs.values()), model.dimension)
    for start in range(0, len(ids), _ROWS_AT_ONCE):
        cosines = np.triu(vectors[start : start + _ROWS_AT_ONCE] @ vectors.T, start + 1)
        for row, column in enumerate(cosines.argmax(axis=1)):
            if (cosine := float(cosines[row, column])) >= threshold:
                pairs.append((cosine, held[ids[start + row]], held[ids[column]]))
    waiting = sum(each.model != model.name for each in first.values())
    return Duplicates(sorted(pairs, key=lambda pair: -pair[0]), len(ids), waiting)
