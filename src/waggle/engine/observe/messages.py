"""Stores a conversation's messages, and the claims that capture finds in them."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from waggle.embedding.reading import Reader
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.core.withheld import Withheld
from waggle.engine.observe import personal
from waggle.engine.observe.absorb import Absorber
from waggle.engine.observe.consent import allowed
from waggle.engine.observe.extraction import CONTEXT_MESSAGES, Findings, find_in_sessions
from waggle.engine.observe.file_anchors import anchor_captured
from waggle.engine.observe.placing import Placer
from waggle.model import limits
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.passages import Shelf
from waggle.model.records import (
    DEFAULT_SESSION,
    PERSONAL,
    Message,
    NewMessage,
    Position,
    Role,
    new_id,
)
from waggle.model.results import Observation
from waggle.model.times import now, parse_time
from waggle.stores.protocol import Transaction

_ROLE_ALIASES = {"human": "user", "ai": "assistant", "model": "assistant", "developer": "system"}


def _checked(
    given: NewMessage, field: str, session_id: str, agent_id: str, arrived: datetime
) -> Message:
    position = given.position or Position()
    spelled = inputs.checked_text(given.role, f"{field}.role", limits.NAME_CHARS).strip().lower()
    role: Role = inputs.choice(_ROLE_ALIASES.get(spelled, spelled), f"{field}.role", Role)
    return Message(
        project_id="",
        session_id=inputs.name(given.session_id, f"{field}.session_id") or session_id,
        id=inputs.name(given.id, f"{field}.id"),
        role=role,
        text=inputs.checked_text(given.text, f"{field}.text", limits.TEXT_CHARS),
        timestamp=parse_time(given.timestamp, f"{field}.timestamp") if given.timestamp else arrived,
        speaker=inputs.name(given.speaker, f"{field}.speaker").strip(),
        agent_id=agent_id,
        distilled=role not in ("user", "assistant"),
        own=role in ("user", "assistant") and not given.scripted,
        branch=inputs.name(position.branch, f"{field}.position.branch"),
        commits=tuple(inputs.name(c, f"{field}.position.commits") for c in position.commits),
    )


def _without_secrets(withheld: Withheld, messages: Sequence[Message]) -> list[Message]:
    sessions: dict[str, list[str]] = defaultdict(list)
    for message in messages:
        sessions[message.session_id].append(message.text)
    cleaned = {key: iter(withheld.said(key, texts)) for key, texts in sessions.items()}
    return [
        replace(
            each,
            text=inputs.checked_text(
                next(cleaned[each.session_id]), f"messages[{at}].text", limits.TEXT_CHARS
            ),
        )
        for at, each in enumerate(messages)
    ]


def _checked_messages(
    withheld: Withheld, given: Sequence[NewMessage], session_id: str, agent_id: str
) -> list[Message]:
    size = sum(len(each.text) for each in given if isinstance(each.text, str))
    if len(given) > limits.MESSAGES_PER_CALL or size > limits.CHARS_PER_CALL:
        raise TooLargeError(
            f"One call takes {limits.MESSAGES_PER_CALL:,} messages and {limits.CHARS_PER_CALL:,} "
            f"characters; this one has {len(given):,} and {size:,}. Send it in parts."
        )
    arrived, messages = now(), []
    seen: Counter[str] = Counter()
    as_said = [
        _checked(each, f"messages[{number}]", session_id, agent_id, arrived)
        for number, each in enumerate(given)
    ]
    # Also in a pause: the conversation may go on after it, and repeat what was said.
    for each, message in zip(given, _without_secrets(withheld, as_said), strict=True):
        if each.timestamp and not message.id:
            # The same words at the same time are the same message, so sending them again is safe.
            said = (
                f"{message.role} {message.speaker} {message.timestamp.timestamp()} {message.text}"
            )
            seen[said] += 1
            digest = hashlib.sha256(f"{seen[said]} {said}".encode()).hexdigest()
            message = replace(message, id=f"t-{digest[:12]}")
        if message.text.strip():
            messages.append(message)
    if not messages:
        raise InvalidInputError("There is nothing to observe: every message is empty.")
    return messages


def _positioned(engine: Engine, given: Sequence[NewMessage], project: str) -> Sequence[NewMessage]:
    """A message without a time is said now, and so on the branch that is checked out."""
    if all(each.position or each.timestamp for each in given):
        return given
    here = Viewpoint(engine, engine.choose(project).project, project).position
    return [m if m.position or m.timestamp else replace(m, position=here) for m in given]


def _words(messages: Sequence[Message]) -> list[tuple[str, str]]:
    return [(each.role, each.text.strip()) for each in messages]


def _unseen(tx: Transaction, project_id: str, messages: Sequence[Message]) -> list[Message]:
    """Leaves out retries: a known id, or a session's last turn in the same words."""
    known = set(tx.messages(project_id, [each.key for each in messages if each.id]))
    sessions: dict[str, list[Message]] = defaultdict(list)
    for message in messages:
        sessions[message.session_id].append(message)
    retried = {
        session_id
        for session_id, turn in sessions.items()
        if not any(each.id for each in turn)
        and _words(tx.last_messages(project_id, session_id, len(turn))) == _words(turn)
    }
    unseen = []
    for message in messages:
        if message.session_id not in retried and message.key not in known:
            unseen.append(message)
            if message.id:
                known.add(message.key)
    return unseen


def observe(
    engine: Engine,
    messages: Sequence[NewMessage],
    *,
    project: str = "",
    session_id: str = "",
    agent_id: str = "",
    edited: Mapping[str, Sequence[str]] | None = None,
    capture: bool = True,
    consented: bool = False,
) -> Observation:
    """Stores messages in the order they were said, and captures what lasts. A retry is harmless.

    `edited` gives, by a message's id, the files that were changed in its turn. Without
    `capture`, or where the settings keep only transcripts, no memory is made. Nothing is stored
    in a pause or an excluded project, unless the caller has checked both and says `consented`.
    """
    session_id = inputs.name(session_id, "session_id") or DEFAULT_SESSION
    agent_id = inputs.name(agent_id, "agent_id")
    messages = _positioned(engine, messages, project)
    checked = _checked_messages(engine.withheld, messages, session_id, agent_id)
    notices: tuple[str, ...] = ()
    if not consented:
        checked, notices = allowed(engine, checked, project)
    if not checked:
        return Observation(engine.choose(project).project.name, 0, 0, notices=notices)
    reader = Reader(engine.model())
    capture = capture and engine.settings.capture != "transcripts"
    chosen, stated = engine.read(
        lambda tx: (engine.finder.choose(tx, project).project, personal.just_stated(tx))
    )
    checked, personal_words = personal.without_personal(checked, stated)
    if chosen.id == PERSONAL:
        raise InvalidInputError("A conversation belongs to a project. Name the one that it is in.")
    if personal_words.pieces and not engine.finder.keeps_personal:
        notices += ("A rule for all your projects was left out: a team's server keeps none.",)
    placer = Placer(engine, chosen, project, edited or {})

    def find(context: Sequence[Message], new: Sequence[Message]) -> Findings:
        return placer.placed(find_in_sessions(reader, context, new, capture=capture))

    def look(tx: Transaction) -> tuple[list[Message], list[Message]]:
        project_id = engine.finder.choose(tx, project).project.id
        unseen = _unseen(tx, project_id, checked)
        sessions = {each.session_id for each in unseen}
        return unseen, [
            m for each in sessions for m in tx.last_messages(project_id, each, CONTEXT_MESSAGES)
        ]

    # The model and the classifier run before the write, so that the lock is held briefly.
    expected, context = engine.read(look)
    prepared = find(context, _named(expected))

    def work(editor: Editor) -> tuple[Observation, Findings]:
        chosen = engine.finder.choose(editor.tx, project).saved(editor.tx)
        unseen = _unseen(editor.tx, chosen.id, checked)
        findings = prepared if unseen == expected else find(context, _named(unseen))
        _store(editor, chosen.id, findings)
        absorber = Absorber(editor, chosen.id)
        absorber.absorb(findings)
        observed = absorber.observation(chosen.name, len(unseen), len(checked) - len(unseen))
        if personal_words.pieces and engine.finder.keeps_personal:
            own = personal.keep_personal(editor, findings.messages, personal_words, capture=capture)
            observed = personal.with_personal(observed, own)
        return observed, findings

    observation, findings = engine.edit(work, reader, agent_id or "capture")
    observation = anchor_captured(engine, observation, findings.messages, edited or {}, project)
    if reader.model is None:
        notices += ("The embedding model is not ready. Vectors will be filled in once it is.",)
    return replace(observation, notices=notices)


def _named(messages: Sequence[Message]) -> list[Message]:
    return [each if each.id else replace(each, id=new_id("t")) for each in messages]


def _store(editor: Editor, project_id: str, findings: Findings) -> None:
    messages = [replace(each, project_id=project_id) for each in findings.messages]
    editor.tx.put_messages(messages)
    passages = [
        passage._replace(claim=claim)
        for message in messages
        for passage, claim in zip(
            editor.message_passages(message), findings.claim_chances[message.key], strict=True
        )
    ]
    editor.tx.add_passages(Shelf(project_id, "message"), passages)
