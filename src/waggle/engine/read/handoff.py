"""Works out where the person's last conversation stopped, from its stored messages."""

import re
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime, timedelta
from functools import cache

from waggle.engine.core import inputs
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import RECALLED_STEPS, heirs, is_replacement
from waggle.engine.read.view import View, read_project
from waggle.model.handoff import Handoff, WorkSummary
from waggle.model.records import REWORDED_AS, Message
from waggle.model.scope import may_reach
from waggle.model.times import now
from waggle.recall.work_summary import Quotable, progress_of, sentences_of
from waggle.text.gist import is_negated, key_terms

FADES_AFTER = timedelta(days=14)
_EVER = datetime.fromtimestamp(0, UTC)
_CLOCKS_DIFFER = timedelta(days=1)
_MESSAGES_READ = 60
_CONVERSATIONS_TRIED = 5
_REPLACEMENTS_COMPARED = 200
_MOST_FILES = 6
_CHARS_SEARCHED_FOR_FILES = 4000
_PATH_IN_CODE = re.compile(
    r"(?<=`)[\w.@-]{1,60}(?:/[\w.@\[\]-]{1,60}){1,12}\.\w{1,8}(?=(?::\d+)?`)"
)


def outdated_filter(view: View, messages: Sequence[Message]) -> Quotable:
    """Refuses the sentences that speak of a memory which has stopped holding since."""
    replacements = filter(is_replacement, view.list_relations("updates", _REPLACEMENTS_COMPARED))
    known = view.memories({each.target_id for each in replacements})
    known |= {m.id: m for m in view.memories_citing(view.project_id, [m.key for m in messages])}
    began = min(each.timestamp for each in messages)
    ended = [
        each
        for each in known.values()
        if not (view.holds(each) or REWORDED_AS in each.metadata)
        and (each.valid_to is None or each.valid_to >= began)
    ]
    successors = heirs(view, ended, automatic_steps=RECALLED_STEPS)
    terms_of = cache(lambda text: frozenset(key_terms(text)))

    def speaks_of(old: str, new: Sequence[str], sentence: str) -> bool:
        said, was = terms_of(sentence), terms_of(old)
        holding = frozenset().union(*map(terms_of, new))
        if new and was - holding:
            # It has the old value, and not the new one.
            return bool(said & (was - holding)) and said.isdisjoint(holding - was)
        # Nothing took its place, or its own words did, reversed or with more.
        agrees = is_negated(sentence) == is_negated(old) and said.isdisjoint(holding - was)
        return agrees and 2 * len(said & was) >= max(len(was), 2)

    def quotable(message: Message, sentence: str) -> bool:
        return not any(
            speaks_of(old.content, [each.content for each in successors[old.id]], sentence)
            for old in ended
            if old.valid_to is None or message.timestamp <= old.valid_to
        )

    return quotable


def _files(messages: Sequence[Message]) -> tuple[str, ...]:
    """Lists the files edited, or where no client told us, those that the last replies name."""
    paths = [path for each in reversed(messages) for path in reversed(each.edited)]
    for reply in [] if paths else [m for m in reversed(messages) if m.role == "assistant"][:2]:
        paths += _PATH_IN_CODE.findall(reply.text[:_CHARS_SEARCHED_FOR_FILES])
    return tuple(dict.fromkeys(paths))[:_MOST_FILES]


def is_callers(view: View, message: Message) -> bool:
    """Whether it is of the caller's own conversation, and not of a teammate's."""
    return message.own and message.person == view.engine.person


def conversation_until(view: View, last: Message) -> list[Message]:
    """The messages that lead up to `last`, itself included."""
    tail = view.tx.last_messages(view.project_id, last.session_id, _MESSAGES_READ)
    if last.key not in (each.key for each in tail):
        tail = view.tx.last_messages(view.project_id, last.session_id, 20 * _MESSAGES_READ)
    end = next((at + 1 for at, each in enumerate(tail) if each.key == last.key), 0)
    return [each for each in tail[:end][-_MESSAGES_READ:] if is_callers(view, each)] or [last]


def handoff_at(view: View, last: Message) -> Handoff | None:
    """Where the conversation stood at this message. Small talk gives none."""
    messages = conversation_until(view, last)
    quotable = outdated_filter(view, messages)
    written = [each.text for each in sentences_of(last.handoff)]
    # With a sentence missing, a summary could say the opposite of what it did.
    if written and all(quotable(last, each) for each in written):
        progress = WorkSummary(summary=[last.handoff])
    else:
        progress = progress_of(messages, quotable, whole=len(messages) < _MESSAGES_READ)
    if not any(progress):
        return None
    said = (last.session_id, last.timestamp, last.branch)
    return Handoff(*said, progress, _files(messages), last.folder)


def latest_handoffs(
    view: View, branches: Sequence[str], since: datetime = _EVER
) -> Iterator[tuple[Handoff, Message]]:
    """Lists handoffs with their last messages, the latest first. No `branches` means any."""
    seen: list[str] = []
    until, person = now() + _CLOCKS_DIFFER, view.engine.person
    while len(seen) < _CONVERSATIONS_TRIED and (
        last := view.tx.last_own_message(view.project_id, branches, since, until, seen, person)
    ):
        seen.append(last.session_id)
        if found := handoff_at(view, last):
            yield found, last


def branches_here(view: View) -> list[str]:
    """The caller's branch, and none for what was said on no known one. Outside git, any."""
    viewpoint = view.viewpoint
    return [viewpoint.position.branch, ""] if viewpoint.checked_out else []


def handoff(engine: Engine, *, project: str = "", session_id: str = "") -> Handoff | None:
    """Where the last conversation on this branch stopped, if that was within two weeks.

    `session_id` is the caller's conversation. One that is already under way gets none. A
    conversation in another package is passed over.
    """
    session_id = inputs.name(session_id, "session_id")

    def work(view: View) -> Handoff | None:
        if session_id and view.tx.last_messages(view.project_id, session_id, 1):
            return None
        found = latest_handoffs(view, branches_here(view), now() - FADES_AFTER)
        here = (
            each for each, _ in found if not each.folder or may_reach([each.folder], view.folder)
        )
        return next(here, None)

    return read_project(engine, project, work)
