"""Takes captured claims into memory: as a repeat, a replacement, a conflict or something new."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta

from waggle.capture import wording
from waggle.capture.claims import Claim
from waggle.capture.runs import SURE
from waggle.capture.statements import WITHDRAWS_KEY
from waggle.capture.supports import support_for
from waggle.capture.verdicts import Verdict
from waggle.engine.core import similar
from waggle.engine.core.editor import Editor
from waggle.engine.core.lineage import conflicts_of, describe
from waggle.engine.observe.extraction import Finding, Findings
from waggle.engine.observe.replacement_check import Rivalry
from waggle.engine.write import transitions
from waggle.engine.write.memories import fold, holding_repeat
from waggle.engine.write.proposals import file_proposal
from waggle.model.records import Memory, Proposal
from waggle.model.results import Observation
from waggle.text.terms import content_terms

_RECENT_RIVALS = 2
_BELIEVED = 0.97
_CLEARLY = 0.7


def _vouches(claim: Claim, verdict: Verdict) -> bool:
    """A doubtful claim is believed if it replaces something: the more doubt, the more clearly."""
    return verdict.outcome == "replaces" and verdict.chance + claim.chance >= _BELIEVED


def _withdraws(finding: Finding, verdict: Verdict) -> bool:
    """ "Never mind" reaches only the person's last message, unless it names what it means."""
    old = verdict.earlier
    just_said = finding.follows in {each.message_key for each in old.memory.evidence}
    named = not verdict.later.with_label.isdisjoint(old.with_label)
    return verdict.outcome == "replaces" and (just_said or named)


def _withdrawal(memory: Memory, old: Memory) -> Memory:
    metadata = {**memory.metadata, WITHDRAWS_KEY: old.id}
    return replace(
        memory, content=wording.withdrawal(old.content), node_type="decision", metadata=metadata
    )


class Absorber:
    def __init__(self, editor: Editor, project_id: str) -> None:
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self._recent: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_RECENT_RIVALS))
        self._rivalry = Rivalry(editor)
        self._stored: dict[str, None] = {}
        self._superseded: dict[str, None] = {}
        self._proposals: list[Proposal] = []

    def absorb(self, findings: Findings) -> None:
        for known in self._tx.memories_citing(self._project_id, [m.key for m in findings.earlier]):
            self._recent[known.session_id].append(known.id)
        for finding in findings.late_echoes:
            self._add_echo(finding)
        for number, finding in enumerate(findings.claims, 1):
            # Claims that arrive together share a time, and this keeps their order.
            learned_at = self._editor.now + timedelta(microseconds=2 * number)
            self._take(finding, finding.memory(self._project_id, learned_at))

    def _add_echo(self, finding: Finding) -> None:
        """The assistant's restatement is evidence too, or it would outlive the claim unlabelled."""
        for known in self._tx.memories_citing(self._project_id, [finding.message.key]):
            if finding.evidence[0] in known.evidence:
                echo = replace(finding.memory(self._project_id, self._editor.now), reason="")
                fold(self._editor, known, echo)

    def _take(self, finding: Finding, memory: Memory) -> None:
        claim = finding.claim
        if not claim.withdraws and not content_terms(f"{memory.content} {memory.label}"):
            return
        if known := holding_repeat(self._editor, memory):
            self._note(fold(self._editor, known, memory))
            return
        over_earlier, under_later = self._rivalry.judge(memory, self._recent[memory.session_id])
        support = self._support(memory, over_earlier)
        over_earlier = [each for each in over_earlier if each.earlier.memory != support]
        if claim.withdraws:
            over_earlier = [each for each in over_earlier if _withdraws(finding, each)][:1]
            if not over_earlier:
                return
            memory = _withdrawal(memory, over_earlier[0].earlier.memory)
        elif claim.chance < SURE and not any(_vouches(claim, each) for each in over_earlier):
            return
        for verdict in over_earlier:
            old = verdict.earlier.memory
            if verdict.outcome != "same" and old.origin == "approved" and old.holds:
                self._propose(memory, verdict)
                return
        self._note(self._editor.add(memory))
        for verdict in over_earlier:
            old = verdict.earlier.memory
            if not self._tx.memories([old.id]):
                self._stored[self._editor.add(old).id] = None  # Captured only in hindsight.
            self._apply(verdict, memory, old)
        for verdict in under_later:
            self._apply(verdict, verdict.later.memory, memory)
        if support:
            self._editor.relate(
                memory, "depends_on", support, "Its reason names it.", automatic=True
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
        elif all(each.holds for each in self._tx.memories([later.id, earlier.id]).values()):
            transitions.dispute(editor, later, earlier, verdict.why, automatic=True)

    def _twins(self, memory: Memory, later: Memory) -> list[Memory]:
        """Memories that said the same in other words end with it, unless a person approved them."""
        ids = [
            each.other_end(memory.id)
            for each in self._tx.relations_of([memory.id])
            if each.relationship == "similar_to" and each.automatic
        ]
        return [
            each
            for each in self._tx.memories(set(ids) - {later.id}).values()
            if each.holds and each.origin != "approved" and each.last_said <= later.last_said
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
        ids -= {each.earlier.memory.id for each in verdicts if each.chance >= _CLEARLY}
        found = self._tx.memories(ids).values()
        return support_for(memory.reason, [m for m in found if m.valid_from <= memory.valid_from])

    def observation(
        self, project: str, stored_messages: int, repeated_messages: int
    ) -> Observation:
        tx = self._tx
        touched = {
            m.id: m for m in describe(tx, tx.memories({*self._stored, *self._superseded}).values())
        }
        open_conflicts = [each for each in tx.relations_of(self._stored) if each.is_open_conflict]
        return Observation(
            project=project,
            stored_messages=stored_messages,
            repeated_messages=repeated_messages,
            stored=tuple(touched[each] for each in self._stored),
            superseded=tuple(touched[each] for each in self._superseded),
            conflicts=tuple(conflicts_of(tx, open_conflicts)),
            proposals=tuple(self._proposals),
        )
