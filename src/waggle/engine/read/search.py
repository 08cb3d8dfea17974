"""Search: the memories and messages that answer a query."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime

from waggle.engine.core import inputs
from waggle.engine.core.backfill import is_behind
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import label_messages
from waggle.engine.read import ordering
from waggle.engine.read.answers import (
    Answer,
    ProjectSearch,
    as_high_as_their_evidence,
    best_first,
    questions_below_answers,
)
from waggle.engine.read.general_answers import with_all_of
from waggle.engine.read.past_work import looking_back
from waggle.engine.read.view import View, read_project
from waggle.model import limits
from waggle.model.passages import Passage, SearchFilter
from waggle.model.records import PERSONAL, Memory, Message, RetrievalMode
from waggle.model.results import Found, Result
from waggle.model.times import local, now, parse_time
from waggle.recall.general_questions import kinds_asked_for
from waggle.recall.query import Query, read_query
from waggle.recall.ranking import Ranking
from waggle.text.quoting import one_line, shorten


def _answers(
    project_search: ProjectSearch, mode: str, with_history: bool, depth: int, limit: int
) -> list[Answer]:
    answers = messages = project_search.messages()
    if mode != "verbatim":
        answers = project_search.memories(messages, with_history=with_history)
        answers = as_high_as_their_evidence(answers)
        answers = ordering.with_related(project_search, answers, depth, limit)
    if mode == "hybrid":
        answers = best_first([*answers, *ordering.without_echoes(messages, project_search.cited)])
    if not project_search.supported:
        return []
    answers = ordering.each_thing_once(questions_below_answers(project_search.query, answers))
    answers = ordering.history_below_replacements(project_search, answers)
    answers = ordering.later_statement_first(project_search, answers)
    return ordering.later_side_first(
        project_search, ordering.nearest_scope_first(project_search, answers)
    )


def _results(view: View, answers: Sequence[Answer]) -> list[Result]:
    memories = iter(view.show(each.memory for each in answers if each.memory))
    passages = [each.passage for each in answers if not each.memory]
    stored = view.tx.messages(view.project_id, [p.owner for p in passages]) if passages else {}
    excerpts = [_excerpt(stored[each.owner], each) for each in passages]
    messages = iter(label_messages(view, view.project_id, excerpts))
    return [
        Result(
            next(memories) if answer.memory else next(messages),
            answer.score,
            answer.weighed.why(answer.row) if answer.weighed else {},
            answer.via,
            answer.strong,
        )
        for answer in answers
    ]


def _excerpt(message: Message, passage: Passage) -> Message:
    text = message.text[passage.start : passage.end]
    return message if text == message.text.strip() else replace(message, text=text)


def _model_notices(engine: Engine, query: Query, catching_up: bool) -> tuple[str, ...]:
    if query.model:
        return ("Some text has no vectors yet, and was searched by keywords only.",) * catching_up
    if not query.words:
        return ()
    failure = one_line(shorten(engine.models.failure, 120))
    state = f"is unavailable ({failure})" if failure else "is not ready"
    return (f"Searched by keywords only: the embedding model {state}.",)


def search(
    engine: Engine,
    query: str,
    *,
    project: str = "",
    limit: int = 10,
    mode: str = "hybrid",
    as_of: str | datetime | None = None,
    include_superseded: bool = False,
    max_depth: int = 2,
    session_id: str = "",
    agent_id: str = "",
) -> Found:
    """What holds now, or held at `as_of`, best first. `mode` is hybrid, graph or verbatim."""
    text = inputs.checked_text(query, "query", limits.QUERY_CHARS, required=True)
    mode = inputs.choice(mode, "retrieval_mode", RetrievalMode)
    inputs.count(limit, "max_nodes", 1, limits.RESULTS)
    inputs.count(max_depth, "max_depth", 0, limits.DEPTH)
    scope = SearchFilter(
        session_id=inputs.name(session_id, "session_id"), agent_id=inputs.name(agent_id, "agent_id")
    )
    moment = parse_time(as_of, "as_of", end_of_day=True) if as_of else None
    if moment:
        scope = replace(scope, until=moment.timestamp(), retired_by=moment.timestamp())
    model = engine.model()
    asked = read_query(text, model)

    def answer(view: View, catching_up: bool) -> Found:
        ranking = Ranking(view.tx, view.project_id, asked, scope, moment or local(now()), limit)
        project_search = ProjectSearch(view, ranking, scope)
        answers = (
            _answers(project_search, mode, include_superseded, max_depth, limit)
            if asked.terms
            else []
        )
        results = _results(view, answers[:limit])
        ids = {each.record.id for each in results if isinstance(each.record, Memory)}
        relations = view.relations_of(ids) if len(ids) > 1 else []
        found = Found(
            results=tuple(results),
            relations=tuple(each for each in relations if {each.source_id, each.target_id} <= ids),
            omitted=max(0, len(answers) - limit),
            as_of=moment,
            notices=(*view.choice.notices, *_model_notices(engine, asked, catching_up)),
        )
        is_plain = mode != "verbatim" and not include_superseded and scope == SearchFilter()
        if is_plain and (kinds := kinds_asked_for(asked)):
            found = with_all_of(view, kinds, found, limit)
        return looking_back(view, text, found, scope, mode, limit)

    def answer_unless_behind(view: View) -> tuple[list[str], Found | None]:
        searched = [view.project_id, *[PERSONAL] * view.choice.has_personal]
        behind = [each for each in searched if model and is_behind(view.tx, each, model)]
        return behind, None if behind else answer(view, catching_up=False)

    # One transaction as a rule, since each costs a remote store several round trips.
    behind, found = read_project(engine, project, answer_unless_behind, as_of=moment)
    if found is not None:
        return found
    catching_up = True in [engine.backfill.catch_up(each, model) for each in behind if model]
    return read_project(engine, project, lambda view: answer(view, catching_up), as_of=moment)
