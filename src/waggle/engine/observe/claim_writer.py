"""Takes captured claims into memory: as a repeat, a replacement, a challenge or something new."""

from collections import defaultdict, deque
from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime, timedelta

from waggle.capture import thresholds
from waggle.capture.compare.statements import WITHDRAWS_KEY
from waggle.capture.compare.supports import support_for
from waggle.capture.compare.verdicts import Verdict
from waggle.capture.extract import wording
from waggle.capture.extract.branch_words import is_for_this_branch, without_this_branch
from waggle.capture.extract.claim import Claim
from waggle.engine.branches.viewpoint import Viewpoint, end_of_turn
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor, require_memory
from waggle.engine.core.lineage import conflicts_of, describe
from waggle.engine.observe.extraction import CapturedClaim, Extraction
from waggle.engine.observe.placing import sentence_of
from waggle.engine.observe.replacement_check import ReplacementCheck
from waggle.engine.observe.stated_in_turn import join_stated
from waggle.engine.write import branch_work, standing, transitions
from waggle.engine.write.memories import fold, holding_repeat
from waggle.engine.write.proposals import file_proposal
from waggle.model.records import Memory, Message, Proposal
from waggle.model.results import Observation
from waggle.model.scope import ROOT, cover
from waggle.text.terms import content_terms

_RECENT_RIVALS = 2
_PATHS_TRIED = 4
_TERMS_OF_A_BARE_RETRACTION = 4


def _vouches(claim: Claim, verdict: Verdict) -> bool:
    """Whether a doubtful claim replaces something clearly enough to be believed."""
    return (
        verdict.outcome != "same"
        and verdict.chance + claim.chance >= thresholds.CLAIM_AND_REPLACEMENT
    )


def _withdraws(captured: CapturedClaim, verdict: Verdict) -> bool:
    """Whether "never mind" reaches the memory: it was just said, or is named."""
    old = verdict.earlier
    just_said = captured.follows in {each.message_key for each in old.memory.evidence}
    # "Why did you reformat the file? Revert that" names what it means too.
    bare = len(set(content_terms(captured.message.text))) <= _TERMS_OF_A_BARE_RETRACTION
    named = not verdict.later.with_label.isdisjoint(old.with_label)
    return verdict.outcome != "same" and ((just_said and bare) or named)


def _withdrawal(memory: Memory, old: Memory) -> Memory:
    metadata = {**memory.metadata, WITHDRAWS_KEY: old.id}
    return replace(
        memory, content=wording.withdrawal(old.content), node_type="decision", metadata=metadata
    )


class ClaimWriter:
    def __init__(self, editor: Editor, project_id: str, caller: Viewpoint | None = None) -> None:
        """Without `caller`, as for personal memory, branches play no part."""
        self._caller = self._viewpoint = caller
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self._recent: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_RECENT_RIVALS))
        self._check = ReplacementCheck(editor)
        self._stored: dict[str, None] = {}
        self._superseded: dict[str, None] = {}
        self._proposals: list[Proposal] = []

    def absorb(self, extraction: Extraction) -> None:
        for known in self._tx.memories_citing(
            self._project_id, [m.key for m in extraction.earlier]
        ):
            self._recent[known.session_id].append(known.id)
        for captured in extraction.late_echoes:
            self._add_echo(captured)
        stated = join_stated(self._editor, self._project_id, extraction)
        self._stored.update(dict.fromkeys(stated))
        for number, captured in enumerate(extraction.claims, 1):
            # Claims that arrive together share a time, and this keeps their order.
            learned_at = self._editor.now + timedelta(microseconds=2 * number)
            memory = self._on_its_branch(captured, learned_at, extraction.messages)
            if twins := [key for key, claim in stated.items() if claim is captured]:
                if memory.branch:
                    self._confine(twins[0])
                self.take_for_stated(memory, require_memory(self._tx, twins[0]), stated.keys())
            else:
                self._take(captured, memory, stated.keys())

    def _on_its_branch(
        self, captured: CapturedClaim, learned_at: datetime, messages: Sequence[Message]
    ) -> Memory:
        """Goes to the branch that the claim was said on, whose it is if its words say so."""
        memory, said = captured.memory(self._project_id, learned_at), captured.message
        if self._caller is None:
            return memory
        self._viewpoint = self._caller.at(said.position, end_of_turn(said, messages))
        branch_work.work_on(self._editor, self._viewpoint)
        sentence = sentence_of(captured)
        if self._viewpoint.is_on_a_branch and is_for_this_branch(sentence, said.branch):
            return self._viewpoint.confined(memory)
        # With no branch to keep it to, "on this branch" would be a rule for all of them.
        if without_this_branch(sentence) != sentence.strip() and is_for_this_branch(sentence):
            return replace(memory, standing="noticed")
        return memory

    def _confine(self, memory_id: str) -> None:
        if self._viewpoint:
            branch_work.confine(self._editor, memory_id, self._viewpoint)

    def take_for_stated(self, memory: Memory, stated: Memory, ignored: Collection[str]) -> None:
        """Retires what a claim plainly replaces, where the agent has stored it already."""
        memory = replace(memory, applies_to=stated.applies_to)
        for verdict in self._check.judge(memory, (), ignored).over_earlier:
            old = verdict.earlier.memory
            if verdict.outcome == "replaces" and old.holds and not old.protected:
                self._confine(stated.id)
                self._apply(verdict, stated, old)

    def _add_echo(self, captured: CapturedClaim) -> None:
        """Adds the assistant's restatement as evidence, so that it ends with the claim."""
        for known in self._tx.memories_citing(self._project_id, [captured.message.key]):
            if captured.evidence[0] in known.evidence:
                echo = replace(captured.memory(self._project_id, self._editor.now), reason="")
                fold(self._editor, known, echo)

    def _take(self, captured: CapturedClaim, memory: Memory, ignored: Collection[str]) -> None:
        claim, editor = captured.claim, self._editor
        if not claim.withdraws and not content_terms(f"{memory.content} {memory.label}"):
            return
        if captured.applies_to is None and not holding_repeat(editor, memory):
            memory = self._placed(memory, captured.message.folder, ignored)
        if known := holding_repeat(editor, memory):
            self._note(fold(editor, known, memory))
            return
        worded = self._tx.memories_worded(self._project_id, memory.content)
        if any(each.status == "dismissed" for each in worded):
            memory = replace(memory, standing="noticed")
        over, under = self._check.judge(memory, self._recent[memory.session_id], ignored)
        support = self._support(memory, over)
        over = [each for each in over if each.earlier.memory != support]
        if claim.withdraws:
            over = [each for each in over if _withdraws(captured, each)][:1]
            if not over:
                return
            memory = _withdrawal(memory, over[0].earlier.memory)
        elif claim.chance < thresholds.CLAIM and not any(_vouches(claim, each) for each in over):
            return
        for verdict in over:
            old = verdict.earlier.memory
            clearly = (
                verdict.outcome != "same" and verdict.chance >= thresholds.REPLACES_ESTABLISHED
            )
            if old.protected and old.holds and (clearly or verdict.outcome == "replaces"):
                self._propose(memory, verdict)
                return
        if memory.established and self._leaves_doubt(over, under):
            memory = replace(memory, standing="noticed")
        if self._viewpoint and any(v.outcome != "same" or v.earlier.memory.branch for v in over):
            memory = self._viewpoint.confined(memory)
        self._note(editor.add(memory))
        for verdict in over:
            self._apply(verdict, memory, verdict.earlier.memory)
        for verdict in under:
            self._apply(verdict, verdict.later.memory, memory)
        if support:
            editor.relate(memory, "depends_on", support, "Its reason names it.", automatic=True)

    def _placed(self, memory: Memory, folder: str, ignored: Collection[str]) -> Memory:
        """A change that names no place takes the paths of what it changes, if that applies where
        it was said or was said just before."""
        paths, recent = self._tx.applied_paths(self._project_id), self._recent[memory.session_id]
        near = {each for each in set(paths.values()) if cover(each, folder or ROOT)}
        near.update(paths[each] for each in recent if each in paths)
        for narrowest in sorted(near, key=lambda each: (len(each), -len(each[0])))[:_PATHS_TRIED]:
            placed = replace(memory, applies_to=narrowest)
            over = self._check.judge(placed, recent, ignored).over_earlier
            if holding_repeat(self._editor, placed) or any(v.outcome != "same" for v in over):
                return placed
        return memory

    def _leaves_doubt(self, over: Sequence[Verdict], under: Sequence[Verdict]) -> bool:
        """Whether a plain statement would stand beside an established one that says the same, or
        that it may have changed. Then it is only noticed."""
        sure = {each.outcome for each in over if each.earlier.memory.established}
        if "replaces" in sure:
            return False
        replaced = (each.earlier.memory.id for each in over if each.outcome == "replaces")
        inherited = (m for each in replaced for m in standing.challenged_by(self._editor, each))
        return (
            bool(sure)
            or any(each.established for each in inherited)
            or any(each.outcome != "replaces" and each.later.memory.established for each in under)
        )

    def _note(self, memory: Memory) -> None:
        self._stored[memory.id] = None
        self._recent[memory.session_id].append(memory.id)

    def _apply(self, verdict: Verdict, later: Memory, earlier: Memory) -> None:
        editor = self._editor
        if verdict.outcome == "same":
            editor.relate(
                later, "similar_to", earlier, "Says the same in other words.", automatic=True
            )
        elif verdict.outcome == "replaces":
            at = later.last_said if later.valid_from < earlier.valid_from else later.valid_from
            for old in (earlier, *self._twins(earlier, later)):
                transitions.supersede(editor, later, old, verdict.why, automatic=True, at=at)
                self._superseded[old.id] = None
        elif not later.established and all(
            each.holds for each in self._tx.memories([later.id, earlier.id]).values()
        ):
            transitions.challenge(editor, later, earlier, verdict.why)

    def _twins(self, memory: Memory, later: Memory) -> list[Memory]:
        """Finds memories that said the same in other words, which `later` ends too."""
        ids = [
            each.other_end(memory.id)
            for each in self._tx.relations_of([memory.id])
            if each.relationship == "similar_to" and each.automatic
        ]
        return [
            each
            for each in self._tx.memories(set(ids) - {later.id}).values()
            if each.holds and each.last_said <= later.last_said
            if not each.protected and (later.established or not each.established)
        ]

    def _propose(self, memory: Memory, verdict: Verdict) -> None:
        proposal = file_proposal(
            self._editor, verdict.earlier.memory, memory.content, memory.reason
        )
        proposal = replace(
            proposal, evidence=tuple(dict.fromkeys((*proposal.evidence, *memory.evidence)))
        )
        self._tx.put_proposal(proposal)
        self._proposals.append(proposal)

    def _support(self, memory: Memory, verdicts: Sequence[Verdict]) -> Memory | None:
        """What its reason rests on. That is no rival, unless it is clearly replaced."""
        if not memory.reason:
            return None
        ids = similar.worded_like(self._tx, self._project_id, memory.reason)
        ids -= {
            each.earlier.memory.id
            for each in verdicts
            if each.chance >= thresholds.NO_LONGER_A_SUPPORT
        }
        found = self._tx.memories(ids).values()
        return support_for(memory.reason, [m for m in found if m.valid_from <= memory.valid_from])

    def observation(
        self, project: str, stored_messages: int, repeated_messages: int
    ) -> Observation:
        tx = self._editor.seen
        touched = {
            m.id: m for m in describe(tx, tx.memories({*self._stored, *self._superseded}).values())
        }
        relations = tx.relations_of(self._stored)
        open_conflicts = [each for each in relations if each.is_open_conflict]
        doubted = {r.target_id for r in relations if r.is_open_challenge and r.source_id in touched}
        return Observation(
            project=project,
            stored_messages=stored_messages,
            repeated_messages=repeated_messages,
            stored=tuple(touched[each] for each in self._stored),
            superseded=tuple(touched[each] for each in self._superseded),
            conflicts=tuple(conflicts_of(tx, open_conflicts)),
            proposals=tuple(self._proposals),
            challenged=tuple(describe(tx, tx.memories(doubted).values())),
        )
