"""Stores a conversation's messages, and the claims that capture finds in them."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from waggle.embedding.encoder import TextEncoder
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.core.projects import ProjectChoice
from waggle.engine.observe import personal
from waggle.engine.observe.claim_writer import ClaimWriter
from waggle.engine.observe.consent import allowed
from waggle.engine.observe.earlier_mentions import redact_earlier, secrets_shown
from waggle.engine.observe.extraction import CONTEXT_MESSAGES, Extraction, find_in_sessions
from waggle.engine.observe.file_anchors import CapturedAnchors
from waggle.engine.observe.message_checks import checked_messages
from waggle.engine.observe.placing import Placer
from waggle.engine.observe.retries import (
    apart_from_teammates,
    is_same_person,
    undelivered,
    without_retries,
)
from waggle.engine.observe.rewinds import take_back
from waggle.engine.write import branch_work
from waggle.engine.write.memories import SAME_TURN
from waggle.model.errors import InvalidInputError
from waggle.model.passages import IndexPartition
from waggle.model.records import (
    DEFAULT_SESSION,
    PERSONAL,
    Message,
    NewMessage,
    new_id,
)
from waggle.model.results import Observation
from waggle.model.times import now
from waggle.model.turns import Turn
from waggle.stores.protocol import Transaction


def observe(
    engine: Engine,
    messages: Sequence[NewMessage],
    *,
    project: str = "",
    session_id: str = "",
    agent_id: str = "",
    edited: Mapping[str, Sequence[str]] | None = None,
    capture: bool = True,
) -> Observation:
    """Stores messages in the order they were said, and captures what lasts. A retry is harmless.

    `edited` gives, by a message's id, the files that were changed in its turn. Without
    `capture`, or where the settings keep only transcripts, no memory is made. Nothing is stored
    in a pause or an excluded project.
    """
    return _observe(engine, messages, project, session_id, agent_id, edited or {}, capture)


def deliver(
    engine: Engine, turns: Sequence[Turn], project: str = "", *, capture: bool = True
) -> Observation | None:
    """Stores turns of one client, in their order. Returns nothing if all were stored before.

    The caller has left out those of a pause, by the time of their prompt, or of an exclusion.
    Turns that were rewound are taken back.
    """
    if rewound := [each for each in turns if each.rewound]:
        take_back(engine, rewound, project)
        turns = [each for each in turns if not each.rewound]
    if not (messages := [each for turn in turns for each in turn.messages()]):
        return None
    edited = {each.id: turn.edited for turn in turns if turn.edited for each in turn.messages()[:1]}
    seen = _observe(engine, messages, project, "", turns[0].client, edited, capture, turns)
    return seen if seen.stored_messages else None


class _Arrival(NamedTuple):
    """What one read learns about the messages that came."""

    choice: ProjectChoice
    admitted: list[Message]
    """Without those that are kept out, and without personal words."""
    personal_words: personal.PersonalWords
    new: list[Message]
    context: list[Message]
    notices: tuple[str, ...]


def _look(
    engine: Engine,
    tx: Transaction,
    messages: list[Message],
    project: str,
    turns: Sequence[Turn],
) -> _Arrival:
    choice, notices = engine.finder.choose(tx, project), tuple[str, ...]()
    if (project_id := choice.project.id) == PERSONAL:
        raise InvalidInputError("A conversation belongs to a project. Name the one that it is in.")
    if not turns:
        messages, notices = allowed(engine, messages, choice.project, project)
    messages, words = personal.without_personal(messages, personal.just_stated(tx))
    if words.pieces and not engine.finder.keeps_personal:
        notices += ("A rule for all your projects was left out: a team's server keeps none.",)
    messages = undelivered(tx, project_id, messages, turns)
    # A turn's ids come of its words, so only an agent's own can clash.
    messages = messages if turns else apart_from_teammates(tx, project_id, messages)
    new = without_retries(tx, project_id, messages)
    sessions = {each.session_id for each in new}
    context = [m for each in sessions for m in tx.last_messages(project_id, each, CONTEXT_MESSAGES)]
    context = [each for each in context if is_same_person(each, new[0])]
    return _Arrival(choice, messages, words, new, context, notices)


def _observe(
    engine: Engine,
    given: Sequence[NewMessage],
    project: str,
    session_id: str,
    agent_id: str,
    edited: Mapping[str, Sequence[str]],
    capture: bool,
    turns: Sequence[Turn] = (),
) -> Observation:
    """Reads once and writes once. The models, git and the files come between, outside the lock."""
    session_id = inputs.name(session_id, "session_id") or DEFAULT_SESSION
    agent_id, arrived = inputs.name(agent_id, "agent_id"), now()
    checked = checked_messages(engine.withheld, given, session_id, agent_id, arrived)
    checked = [replace(each, person=engine.person) for each in checked]
    (choice, admitted, words, expected, context, notices), watched = engine.read(
        lambda tx: (_look(engine, tx, checked, project, turns), branch_work.watched_memories(tx))
    )
    if not expected:
        return Observation(choice.project.name, 0, len(admitted), notices=notices)
    encoder = TextEncoder(engine.model())
    capture = capture and engine.settings.capture != "transcripts"
    viewpoint = Viewpoint(engine, choice.project, project)
    placer = Placer(engine, choice.project, project, edited)
    anchors = CapturedAnchors(engine, choice.project, project, edited)

    def is_live(message: Message) -> bool:
        return not turns and abs(arrived - message.timestamp) < SAME_TURN

    def find(new: Sequence[Message]) -> Extraction:
        new = [_on_branch(m, viewpoint) if is_live(m) else m for m in _named(new)]
        extraction = placer.placed(find_in_sessions(encoder, context, new, capture=capture))
        anchors.prepare(extraction)
        return extraction

    prepared, secrets = find(expected), secrets_shown(engine.withheld, expected)

    def work(editor: Editor) -> Observation:
        tx = editor.tx
        # Only another process's write meanwhile makes for a second look.
        unchanged = tx.projects() == choice.known
        chosen = (choice if unchanged else engine.finder.choose(tx, project)).saved(tx)
        new = without_retries(tx, chosen.id, admitted)
        extraction = prepared if new == expected else find(new)
        _store(editor, chosen.id, extraction)
        writer = ClaimWriter(editor, chosen.id, viewpoint)
        writer.absorb(extraction)
        observed = writer.observation(chosen.name, len(new), len(admitted) - len(new))
        observed = replace(observed, stored=anchors.attach(editor, chosen, observed.stored))
        if words.pieces and engine.finder.keeps_personal:
            own = personal.keep_personal(editor, extraction.messages, words, capture=capture)
            observed = personal.with_personal(observed, own)
        redact_earlier(editor, chosen.id, secrets, engine.person)
        return observed

    branch_work.catch_up(engine, watched)
    observation = engine.edit(work, encoder, agent_id or "capture", caught_up=True)
    if encoder.model is None:
        notices += ("The embedding model is not ready. Vectors will be filled in once it is.",)
    return replace(observation, notices=notices)


def _on_branch(message: Message, viewpoint: Viewpoint) -> Message:
    """Puts a message that is said now on the branch that is checked out, unless it names one."""
    if message.branch or message.commits or not (here := viewpoint.position):
        return message
    return replace(message, branch=inputs.name(here.branch, "branch"), commits=here.commits)


def _named(messages: Sequence[Message]) -> list[Message]:
    return [each if each.id else replace(each, id=new_id("t")) for each in messages]


def _store(editor: Editor, project_id: str, extraction: Extraction) -> None:
    messages = [replace(each, project_id=project_id) for each in extraction.messages]
    editor.tx.put_messages(messages)
    passages = [
        passage._replace(claim=claim)
        for message in messages
        for passage, claim in zip(
            editor.message_passages(message), extraction.claim_chances[message.key], strict=True
        )
    ]
    editor.tx.add_passages(IndexPartition(project_id, "message"), passages)
