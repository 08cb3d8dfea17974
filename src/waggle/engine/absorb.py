"""Takes captured claims into memory: as a repeat, a replacement, a conflict or something new."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import replace
from datetime import timedelta

from waggle.capture import wording
from waggle.capture.claims import SURE
from waggle.capture.statements import WITHDRAWS_KEY, Statement, statement
from waggle.capture.supports import support_for
from waggle.capture.verdicts import Verdict, verdicts
from waggle.engine import revise, rivals
from waggle.engine.editor import Editor
from waggle.engine.exchanges import Finding, Findings
from waggle.engine.lineage import conflicts_of, describe, heirs
from waggle.engine.proposals import file_proposal
from waggle.engine.record import fold, holding_repeat
from waggle.model.passages import Scope
from waggle.model.records import Memory, Proposal
from waggle.model.results import Observation
from waggle.text.terms import content_terms

_RECENT_RIVALS = 2


class Absorber:
    def __init__(self, editor: Editor, project_id: str) -> None:
        self._editor, self._tx, self._project_id = editor, editor.tx, project_id
        self._recent: dict[str, deque[str]] = defaultdict(lambda: deque(maxlen=_RECENT_RIVALS))
        self._statements: dict[str, Statement] = {}
        self._stored: dict[str, None] = {}
        self._superseded: dict[str, None] = {}
        self._proposals: list[Proposal] = []

    def absorb(self, findings: Findings) -> None:
        for known in self._tx.memories_citing(self._project_id, [m.key for m in findings.earlier]):
            self._recent[known.session_id].append(known.id)
        for finding in findings.late_echoes:
            self._add_echo(finding)
        for number, finding in enumerate(findings.claims):
            # Claims that arrive together share a time, and this keeps their order.
            learned_at = self._editor.now + timedelta(microseconds=number)
            self._take(
                finding.memory(self._project_id, learned_at), sure=finding.claim.chance >= SURE
            )

    def _add_echo(self, finding: Finding) -> None:
        """The assistant's restatement is evidence too, or it would outlive the claim unlabelled."""
        for known in self._tx.memories_citing(self._project_id, [finding.message.key]):
            if finding.evidence[0] in known.evidence:
                echo = replace(finding.memory(self._project_id, self._editor.now), reason="")
                fold(self._editor, known, echo)

    def _take(self, memory: Memory, *, sure: bool) -> None:
        if (
            not content_terms(f"{memory.content} {memory.label}")
            and WITHDRAWS_KEY not in memory.metadata
        ):
            return
        if known := holding_repeat(self._editor, memory):
            self._note(fold(self._editor, known, memory))
            return
        candidates = self._candidates(memory)
        over_earlier, under_later = self._judge(memory, candidates)
        replaced = [each for each in over_earlier if each.outcome == "replaces"]
        if WITHDRAWS_KEY in memory.metadata:
            if not replaced:
                return
            over_earlier = replaced[:1]
            old = replaced[0].earlier.memory
            metadata = {**memory.metadata, WITHDRAWS_KEY: old.id}
            memory = replace(memory, content=wording.withdrawal(old.content), metadata=metadata)
        elif not sure and not replaced:
            return
        if approved := [
            each
            for each in over_earlier
            if each.outcome != "same"
            and each.earlier.memory.origin == "approved"
            and each.earlier.memory.holds
        ]:
            self._propose(memory, approved[0])
            return
        self._note(self._editor.add(memory))
        for verdict in over_earlier:
            self._apply(verdict, memory, verdict.earlier.memory)
        for verdict in under_later:
            self._apply(verdict, verdict.later.memory, memory)
        if memory.reason:
            self._link_support(memory, {each.earlier.memory.id for each in over_earlier})

    def _note(self, memory: Memory) -> None:
        self._stored[memory.id] = None
        self._recent[memory.session_id].append(memory.id)

    def _candidates(self, memory: Memory) -> list[Memory]:
        """Close memories that held when this was said or since, and the session's last ones."""
        scope = Scope(retired_by=memory.valid_from.timestamp())
        ids = rivals.nearest(self._tx, memory, self._editor.memory_passages(memory), scope)
        said_in = memory.evidence[0].message_key
        return [
            each
            for each in self._tx.memories({*ids, *self._recent[memory.session_id]}).values()
            if (each.valid_to is None or each.valid_to > memory.valid_from)
            and not (each.evidence and each.evidence[0].message_key == said_in)
        ]

    def _judge(
        self, memory: Memory, candidates: Collection[Memory]
    ) -> tuple[list[Verdict], list[Verdict]]:
        """Verdicts on what was said before it, and on what was said after it but stored first."""
        unknown = [
            each
            for each in candidates
            if not (seen := self._statements.get(each.id)) or seen.memory != each
        ]
        self._statements |= {each.memory.id: each for each in rivals.statements(self._tx, unknown)}
        talk = rivals.quoted_passages(self._tx, [memory])[memory.id]
        new = self._statements[memory.id] = statement(
            memory, self._editor.memory_passages(memory), talk
        )
        others = [self._statements[each.id] for each in candidates]
        over_earlier = verdicts(
            [(new, each) for each in others if each.memory.last_said <= memory.valid_from]
        )
        if returned := self._going_back(new):
            over_earlier = [
                *returned,
                *(
                    v
                    for v in over_earlier
                    if all(v.earlier.memory.id != r.earlier.memory.id for r in returned)
                ),
            ]
        later = [(each, new) for each in others if each.memory.last_said > memory.valid_from]
        # Each later memory is judged alone: it is not choosing among these rivals.
        under_later = [verdict for pair in later for verdict in verdicts([pair])]
        under_later.sort(key=lambda each: (each.outcome != "replaces", each.later.memory.last_said))
        return over_earlier, under_later[:1]

    def _going_back(self, new: Statement) -> list[Verdict]:
        """The very words of a replaced memory, said again, replace whatever replaced it."""
        memory = new.memory
        before = [
            each
            for each in self._tx.memories_worded(self._project_id, memory.content)
            if each.valid_to and each.valid_to <= memory.valid_from
        ]
        standing = {
            heir.id: heir
            for found in heirs(self._tx, before, memory.valid_from).values()
            for heir in found
            if heir.last_said <= memory.valid_from
        }
        return [
            Verdict(new, each, "replaces", 1.0)
            for each in rivals.statements(self._tx, standing.values())
        ]

    def _apply(self, verdict: Verdict, later: Memory, earlier: Memory) -> None:
        editor = self._editor
        if verdict.outcome == "same":
            editor.relate(
                later, "similar_to", earlier, "Says the same in other words.", automatic=True
            )
        elif verdict.outcome == "replaces":
            at = later.last_said if later.valid_from < earlier.valid_from else later.valid_from
            for old in (earlier, *self._twins(earlier, later)):
                revise.supersede(editor, later, old, verdict.why, automatic=True, at=at)
                self._superseded[old.id] = None
        elif all(each.holds for each in self._tx.memories([later.id, earlier.id]).values()):
            revise.dispute(editor, later, earlier, verdict.why, automatic=True)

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

    def _link_support(self, memory: Memory, rivalled: set[str]) -> None:
        ids = rivals.worded_like(self._tx, self._project_id, memory.reason) - rivalled - {memory.id}
        earlier = [
            each for each in self._tx.memories(ids).values() if each.valid_from <= memory.valid_from
        ]
        if support := support_for(memory.reason, earlier):
            self._editor.relate(
                memory, "depends_on", support, "Its reason names it.", automatic=True
            )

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
