"""Takes a reader's answer in: its memories, what they replace, and what capture had guessed."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import datetime

from waggle.capture import thresholds
from waggle.capture.extract.branch_words import is_for_this_branch
from waggle.embedding.encoder import TextEncoder
from waggle.engine.anchors import checkout_of
from waggle.engine.branches.viewpoint import Viewpoint, end_of_turn
from waggle.engine.core import inputs
from waggle.engine.core.editor import Editor, require_memory, searchable_text, whole_id
from waggle.engine.core.engine import Engine
from waggle.engine.core.lineage import describe, heirs
from waggle.engine.core.similar import shared_share
from waggle.engine.distill import scoping
from waggle.engine.distill.checks import FINDINGS, ReadersMemory, checked
from waggle.engine.observe.evidence import quoted_from
from waggle.engine.read.overview import waiting_turns
from waggle.engine.scopes import check_overlap
from waggle.engine.write import branch_work, rescoping, standing, transitions
from waggle.engine.write.handoffs import keep_handoff
from waggle.engine.write.memories import fold, holding_repeat
from waggle.engine.write.personal_words import as_said
from waggle.engine.write.proposals import file_proposal
from waggle.model import limits
from waggle.model.errors import InvalidInputError, NotFoundError, TooLargeError
from waggle.model.records import PASSED_OVER, PERSONAL, REWORDED_AS, Memory, Message, Proposal
from waggle.model.results import Distilled
from waggle.model.scope import may_overlap, same_scope
from waggle.text.quoting import brief_name, shorten
from waggle.text.terms import fingerprint

_PASSED_OVER = "A reader saw it, and did not keep it."


def _cited_keys(memory: Memory) -> set[str]:
    return {each.message_key for each in memory.evidence}


class _Intake:
    def __init__(
        self,
        editor: Editor,
        batch: str,
        messages: Sequence[Message],
        caller: Viewpoint | None = None,
    ) -> None:
        """Without `caller`, as for personal memory, branches play no part."""
        self._caller = caller
        self._editor, self._tx, self._batch, self._messages = editor, editor.tx, batch, messages
        self._project_id = messages[0].project_id
        self._prompts = {each.key for each in messages if each.role == "user"}
        self._cited: dict[str, set[str]] = {}
        """By the id of each memory that the reader wrote."""
        self.stored: dict[str, None] = {}
        self.superseded: dict[str, None] = {}
        self.proposals: list[Proposal] = []

    def _memory(self, written: ReadersMemory) -> Memory:
        first = next((each for each in written.cited if each.role == "user"), written.cited[0])
        memory = Memory(
            id="",
            project_id=self._project_id,
            node_type=written.node_type,
            content=written.content,
            origin="distilled",
            valid_from=first.timestamp,
            created_at=self._editor.now,
            reason=written.reason,
            tags=written.tags,
            session_id=first.session_id,
            agent_id=first.agent_id,
            evidence=tuple(quoted_from(each, written.content) for each in written.cited),
            anchors=written.anchors,
        )
        paths = scoping.paths_of(self._tx, written, memory, self._named(written))
        # The same for the same answer, so that answering again brings back nothing erased.
        seen = (self._batch, fingerprint(written.content), *paths, *[PERSONAL] * memory.personal)
        digest = hashlib.sha256(" ".join(seen).encode()).hexdigest()
        return replace(memory, id=f"m-{digest[:12]}", applies_to=paths)

    def _named(self, written: ReadersMemory) -> list[Memory]:
        """What it supersedes. A personal memory and a project's leave each other alone."""
        named = (require_memory(self._tx, whole_id(self._tx, key)) for key in written.supersedes)
        return [each for each in named if each.personal == written.personal]

    def _end_of_turn(self, cited: Sequence[Message]) -> datetime:
        last = max(cited, key=lambda each: each.timestamp)
        after = self._messages[self._messages.index(last) + 1 :]
        reply = next((each for each in after if each.session_id == last.session_id), last)
        return max(last.timestamp, (reply if reply.role == "assistant" else last).timestamp)

    def _targets(self, written: ReadersMemory, memory: Memory) -> list[Memory]:
        """What holds in place of each memory that it supersedes."""
        targets, seen = {}, self._editor.seen
        for old in self._named(written):
            if old.project_id != self._project_id:
                raise NotFoundError(f"No memory of this project has the id {old.id}.")
            check_overlap(memory, old)
            better_id = str(old.metadata.get(REWORDED_AS))
            old = seen.memories([better_id]).get(better_id) or require_memory(seen, old.id)
            for heir in heirs(seen, [old])[old.id]:
                if fingerprint(heir.content) == fingerprint(memory.content):
                    continue
                same_turn = not _cited_keys(heir).isdisjoint(_cited_keys(memory))
                if heir.valid_from > self._end_of_turn(written.cited) and not same_turn:
                    if heir.established:
                        raise InvalidInputError(f"{heir.id} is later than these turns, and holds.")
                elif heir.node_type not in FINDINGS and not written.by_the_person:
                    raise InvalidInputError(f"Only the user's own words can replace {heir.id}.")
                elif not (heir.is_guess and same_turn):
                    targets[heir.id] = heir
        return list(targets.values())

    def _viewpoint(self, written: ReadersMemory) -> Viewpoint | None:
        """The viewpoint of the last turn that it cites, so that a change stays on its branch."""
        if self._caller is None:
            return None
        said = [each for each in written.cited if each.role == "user"][-1:] or written.cited[-1:]
        viewpoint = self._caller.at(said[0].position, end_of_turn(said[0], self._messages))
        named = viewpoint.on(written.branch or None)
        viewpoint = named if named.is_on_a_branch else viewpoint
        branch_work.work_on(self._editor, viewpoint)
        return viewpoint if viewpoint.is_on_a_branch else None

    def take(self, written: ReadersMemory) -> None:
        """Stores one memory of the answer, or raises before it changes anything."""
        editor, memory, branch = self._editor, self._memory(written), self._viewpoint(written)
        worded = self._tx.memories_worded(self._project_id, memory.content)
        worded = [each for each in worded if same_scope(each, memory)]
        dismissed = (m for m in worded if m.status == "dismissed" and REWORDED_AS not in m.metadata)
        known = next((m for m in worded if m.id == memory.id), holding_repeat(editor, memory))
        if self._tx.erased_ids([memory.id]) or (any(dismissed) and not (known and known.holds)):
            raise InvalidInputError("A person dismissed or erased a memory in these words.")
        targets = [] if known and not known.holds else self._targets(written, memory)
        if protected := [each for each in targets if each.protected]:
            for target in protected:
                proposal = file_proposal(editor, target, memory.content, memory.reason)
                self.proposals.append(proposal := replace(proposal, evidence=memory.evidence))
                self._tx.put_proposal(proposal)
            return
        cited = _cited_keys(memory)
        said_so = branch and is_for_this_branch(memory.content, branch.position.branch)
        if branch and (targets or written.branch or said_so):
            memory = branch.confined(memory)
            if (
                known
                and _cited_keys(known) <= {m.key for m in self._messages}
                and cited & _cited_keys(known)
            ):
                known = branch_work.confine(editor, known.id, branch)
            elif known and targets and not known.branch:
                # The other branches keep both, so this one gets a memory of its own.
                targets, known = [*targets, known], None
        if known:
            more = tuple(e for e in memory.evidence if e.message_key not in _cited_keys(known))
            memory = fold(editor, known, replace(memory, evidence=more))
        else:
            editor.add(memory)
        named = [whole_id(self._tx, each) for each in written.supersedes]
        rescoping.overrule(editor, memory.id, list(self._tx.memories(named).values()))
        self._cited.setdefault(memory.id, set()).update(cited)
        if memory != known or targets:
            self.stored[memory.id] = None
        for target in targets:
            at = max(each.timestamp for each in written.cited) if known else None
            transitions.supersede(editor, memory, target, "A reader found the change.", at=at)
            self.superseded[target.id] = None

    def _better_wording(self, guess: Memory) -> str | None:
        citing = [key for key, cited in self._cited.items() if cited & _cited_keys(guess)]
        shares = {
            shared_share(guess.content, each.content): each.id
            for each in self._tx.memories(citing).values()
            if each.status != "dismissed" and may_overlap(each.applies_to, guess.applies_to)
        }
        best = max(shares, default=0.0)
        return shares[best] if best >= thresholds.SAME_CLAIM_IN_A_TURN else None

    def settle_guesses(self) -> None:
        """Puts the reader's wording in a guess's place. What it passed over is only noticed."""
        editor = self._editor
        cited = self._tx.memories_citing(self._project_id, self._prompts)
        guesses = [each.id for each in cited if each.is_guess and each.status != "dismissed"]
        for guess_id in guesses:
            if better := self._better_wording(require_memory(self._tx, guess_id)):
                standing.give_way(editor, guess_id, better)
        for guess_id in guesses:
            guess = require_memory(self._tx, guess_id)
            if guess.status == "dismissed" or guess.metadata.get(PASSED_OVER):
                continue
            editor.change(guess, replace(guess, metadata={**guess.metadata, PASSED_OVER: True}))
            for relation in self._tx.relations_of([guess_id]):
                if relation.is_open_challenge and relation.source_id == guess_id:
                    standing.reject_challenge(editor, relation, _PASSED_OVER)
            standing.demote(editor, guess_id, _PASSED_OVER)


def _take_all(
    intake: _Intake, answers: Mapping[int, ReadersMemory], why_not: dict[int, str]
) -> _Intake:
    for index, written in answers.items():
        try:
            intake.take(written)
        except (InvalidInputError, NotFoundError) as error:
            why_not[index] = str(error)
    intake.settle_guesses()
    return intake


def _take_personal(
    editor: Editor,
    batch: str,
    keys: Sequence[str],
    answers: Mapping[int, ReadersMemory],
    why_not: dict[int, str],
) -> list[_Intake]:
    """Stores a personal memory. It runs last: it takes words out of what the others quote."""
    moved = {index: scoping.as_personal(editor, each) for index, each in answers.items()}
    found = editor.tx.messages(PERSONAL, keys)
    if not (twins := [found[key] for key in keys if key in found]):
        return []
    fresh = {n: replace(w, cited=[found[m.key] for m in w.cited]) for n, w in moved.items()}
    return [_take_all(_Intake(editor, batch, twins), fresh, why_not)]


def answer_batch(
    engine: Engine,
    batch: str,
    memories: Sequence[Mapping[str, object]],
    *,
    project: str = "",
    handoff: str = "",
) -> Distilled:
    """Stores the memories that pass the checks, and marks the batch as read. It may be retried.

    `handoff` says where the batch's last conversation stopped.
    """
    batch = inputs.name(batch, "batch", required=True).strip()
    if not isinstance(memories, list | tuple):
        raise InvalidInputError("memories must be a list. An empty one marks the batch as read.")
    if len(memories) > limits.MEMORIES_AN_ANSWER:
        raise TooLargeError(f"An answer has at most {limits.MEMORIES_AN_ANSWER} memories.")
    chosen = engine.choose(project).project
    checkout = checkout_of(engine, chosen, project, adopt=True)
    offered = engine.read(lambda tx: tx.batch_messages(chosen.id, batch))
    if not offered:
        raise NotFoundError(f"This project has no batch {brief_name(batch)}. Ask for the next one.")
    last = max(reversed(offered), key=lambda each: each.timestamp)
    (handoff,) = engine.withheld.stated(last.session_id, handoff)
    handoff = shorten(inputs.stored_text(handoff, "handoff").strip(), limits.DISTILLED_CHARS)
    by_id = {each.id: each for each in offered}
    whole = {each.id: each for each in engine.read(lambda tx: as_said(tx, offered))}
    accepted, refused = {}, {}
    for index, given in enumerate(memories):
        try:
            if isinstance(given, Mapping) and given.get("personal") not in (None, False, "false"):
                engine.finder.check_keeps_personal()
            accepted[index] = checked(given, by_id, whole, checkout)
        except InvalidInputError as error:
            refused[index] = str(error)
    encoder = TextEncoder(engine.model() if accepted else None)
    texts = (
        searchable_text(each.content, "", each.reason, each.tags) for each in accepted.values()
    )
    encoder.prepare("memory", texts)

    def work(editor: Editor) -> Distilled:
        tx = editor.tx
        messages = list(tx.messages(chosen.id, keys := [each.key for each in offered]).values())
        if {(m.key, m.text) for m in messages} != {(m.key, m.text) for m in offered}:
            raise NotFoundError("Words of this batch were erased meanwhile. Ask for the next one.")
        tx.put_messages([replace(each, distilled=True) for each in messages if not each.distilled])
        if handoff and last.person == engine.person:
            keep_handoff(tx, last, handoff)
        own = {index: each for index, each in accepted.items() if not each.personal}
        personal = {index: each for index, each in accepted.items() if each.personal}
        why_not = dict(refused)
        intakes = [
            _take_all(
                _Intake(editor, batch, offered, Viewpoint(engine, chosen, project)), own, why_not
            )
        ]
        intakes += _take_personal(editor, batch, keys, personal, why_not)
        stored = [key for each in intakes for key in each.stored]
        superseded = [key for each in intakes for key in each.superseded]
        seen = editor.seen
        touched = {m.id: m for m in describe(seen, seen.memories({*stored, *superseded}).values())}
        return Distilled(
            stored=tuple(touched[each] for each in stored),
            superseded=tuple(touched[each] for each in superseded),
            proposals=tuple(proposal for each in intakes for proposal in each.proposals),
            refused=dict(sorted(why_not.items())),
            remaining=waiting_turns(tx, chosen.id),
        )

    return engine.edit(work, encoder, "reader")
