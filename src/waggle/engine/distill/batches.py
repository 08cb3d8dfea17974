"""Makes the next batch: the oldest turns that no reader has seen, and memories they may touch."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from math import log

from waggle.engine.branches.overlay import seen_from
from waggle.engine.branches.viewpoint import Viewpoint
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.core.neighbours import neighbour
from waggle.engine.distill.shortening import LONGEST_PROMPT, may_accept, short_prompt, short_reply
from waggle.engine.read.overview import waiting_turns
from waggle.engine.write.personal_words import as_said
from waggle.model import limits
from waggle.model.records import HOLDING, PERSONAL, Memory, Message
from waggle.model.results import Batch, BatchMessage
from waggle.stores.protocol import Transaction
from waggle.text.gist import key_terms
from waggle.text.quoting import shorten
from waggle.text.tokens import estimate_tokens

KNOWN_CHARS = 400
_SHARE_FOR_KNOWN = 0.22
_KNOWN_BESIDE_FEW_TURNS = 900
_MEMORIES_WEIGHED = 3000
# What a reply spends on a record besides its id and its words.
_MESSAGE_TOKENS, _CONVERSATION_TOKENS, _MEMORY_TOKENS = 13, 18, 27
_SCOPE_FIELD = '"applies_to": [""], '


def _tokens(*texts: str) -> int:
    """Estimates tokens as JSON holds the text, which escapes some characters."""
    return sum(estimate_tokens(each) + (each.count('"') + each.count("\\")) // 3 for each in texts)


def _turns(messages: Sequence[Message]) -> Iterator[list[Message]]:
    """Groups messages into turns: a prompt with the reply that directly follows it."""
    turn: list[Message] = []
    for message in messages:
        asked = [(m.role, m.session_id, m.person) for m in turn]
        answers = asked == [("user", message.session_id, message.person)]
        if turn and not (answers and message.role == "assistant" and message.id != turn[0].id):
            yield turn
            turn = []
        turn.append(message)
    yield from [turn] if turn else []


def _reply_before(tx: Transaction, message: Message) -> str:
    before = neighbour(tx, message, after=False)
    is_theirs = before and (before.role, before.person) == ("assistant", message.person)
    return before.text if before and is_theirs else ""


def _fitting(tx: Transaction, waiting: Sequence[Message], room: int) -> list[BatchMessage]:
    answers: dict[str, str] = {}
    next_prompt: dict[str, str] = {}
    for message in reversed(waiting):
        if message.role == "user":
            next_prompt[message.session_id] = message.text
        else:
            answers[message.key] = next_prompt.pop(message.session_id, "")
    chosen: list[BatchMessage] = []

    def shortened(message: Message, most: int) -> BatchMessage:
        if message.role != "user":
            is_last = message is waiting[-1] and message.own
            text = short_reply(message.text, answers[message.key], most, is_last=is_last)
            return BatchMessage(replace(message, text=text))
        opens = all(each.message.session_id != message.session_id for each in chosen)
        before = _reply_before(tx, message) if opens else ""
        follows = (
            short_reply(before, message.text, most) if may_accept(message.text, before) else ""
        )
        return BatchMessage(replace(message, text=short_prompt(message.text, most)), follows)

    for turn in _turns(waiting):
        if any(each.message.id == message.id for each in chosen for message in turn):
            break
        same = chosen and chosen[-1].message.session_id == turn[0].session_id
        overhead = sum(_MESSAGE_TOKENS + _tokens(each.id) for each in turn)
        overhead += 0 if same else _CONVERSATION_TOKENS + _tokens(turn[0].session_id)
        overhead += _tokens(_SCOPE_FIELD, turn[0].branch) if turn[0].commits else 0
        overhead += _tokens(_SCOPE_FIELD, turn[0].folder) if turn[0].folder and not same else 0
        # However small the budget, the first turn is offered.
        most = LONGEST_PROMPT if chosen else max(10, min(LONGEST_PROMPT, (room - overhead) // 3))
        entries = [shortened(each, most) for each in turn]
        room -= overhead + sum(_tokens(each.message.text, each.follows) for each in entries)
        if chosen and room < 0:
            break
        chosen += entries
    return chosen


def _as_seen(
    tx: Transaction, caller: Viewpoint, turns: Sequence[BatchMessage]
) -> list[Transaction]:
    """The store as each branch of these turns has it."""
    latest = {each.message.branch: each.message for each in turns}.values()
    seen = (seen_from(caller.at(each.position, each.timestamp), tx) for each in latest)
    return list({id(each): each for each in seen}.values())


def _known(
    views: Sequence[Transaction], project_id: str, turns: Sequence[BatchMessage], room: int
) -> list[Memory]:
    """Established memories: those that these turns challenge or gave rise to, then the closest."""
    homes, keys = (project_id, PERSONAL), [each.message.key for each in turns]
    tx = views[-1]
    listed = (
        m
        for each in views
        for home in homes
        for m in each.list_memories(home, HOLDING, (), _MEMORIES_WEIGHED, "established")
    )
    established = list({each.id: each for each in listed}.values())
    guesses = {each.id for home in homes for each in tx.memories_citing(home, keys)}
    challenged = {each.target_id for each in tx.relations_of(guesses) if each.is_open_challenge}
    # A guess from later turns gets its own reading. Here its rough words would only be copied.
    established = [
        each
        for each in established
        if not each.is_guess or each.id in guesses or each.valid_from <= turns[-1].message.timestamp
    ]
    terms = {each.id: set(key_terms(each.content)) for each in established}
    said = [set(key_terms(f"{each.follows} {each.message.text}")) for each in turns]
    counts = Counter(term for each in (*terms.values(), *said) for term in each)
    rarity = {term: log(1 + (len(terms) + len(said)) / count) for term, count in counts.items()}

    def closeness(memory: Memory) -> tuple[bool, float]:
        own = terms[memory.id]
        shared = sorted(sum(rarity[term] for term in own & each) for each in said)[-3:]
        share = (shared[-1] + sum(shared)) / (sum(rarity[term] for term in own) + 1) ** 0.5
        return memory.id in challenged or memory.id in guesses, share

    known = []
    for memory in sorted(established, key=closeness, reverse=True):
        short = replace(memory, content=shorten(memory.content, KNOWN_CHARS))
        scope = [_SCOPE_FIELD, *short.applies_to] if short.applies_to or short.personal else []
        if (room := room - _MEMORY_TOKENS - _tokens(short.id, short.content, *scope)) < 0:
            break
        known.append(short)
    return sorted(known, key=lambda each: each.valid_from)


def _prepared(tx: Transaction, caller: Viewpoint, room: int, client: str) -> Batch:
    project_id = caller.project.id
    most = min(limits.BATCH_MESSAGES, room // _MESSAGE_TOKENS)
    waiting = tx.undistilled_messages(project_id, client, most + 2)
    if not waiting:
        return Batch()
    for_known = int(room * _SHARE_FOR_KNOWN)
    turns = _fitting(tx, as_said(tx, waiting[: limits.BATCH_MESSAGES]), room - for_known)
    spent = sum(_tokens(each.message.text) for each in turns)
    known = _known(
        _as_seen(tx, caller, turns),
        project_id,
        turns,
        min(for_known, _KNOWN_BESIDE_FEW_TURNS + spent // 2),
    )
    keys = "\n".join([project_id, *(each.message.key for each in turns)])
    left = waiting_turns(tx, project_id, client) - sum(m.message.role == "user" for m in turns)
    return Batch(
        id=f"b-{hashlib.sha256(keys.encode()).hexdigest()[:12]}",
        turns=tuple(turns),
        known=tuple(known),
        remaining=max(left, 1) if len(waiting) > len(turns) else 0,
    )


def next_batch(engine: Engine, *, project: str = "", tokens: int = 8000, client: str = "") -> Batch:
    """The oldest turns that wait, within about `tokens`. With `client`, only that client's.

    It is offered again until it is answered.
    """
    inputs.count(tokens, "tokens", limits.MIN_TOKEN_BUDGET, limits.MAX_TOKEN_BUDGET)
    client = inputs.name(client, "client")
    batch = engine.read(
        lambda tx: _prepared(
            tx,
            Viewpoint(engine, engine.finder.choose(tx, project).project, project),
            tokens,
            client,
        )
    )
    unmarked = [each.message for each in batch.turns if each.message.batch != batch.id]

    def mark(editor: Editor) -> None:
        stored = editor.tx.messages(unmarked[0].project_id, [each.key for each in unmarked])
        waiting = (each for each in stored.values() if not each.distilled)
        editor.tx.put_messages([replace(each, batch=batch.id) for each in waiting])

    if unmarked:
        engine.edit(mark)
    return batch
