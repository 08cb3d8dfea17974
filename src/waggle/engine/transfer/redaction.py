"""Passes every text of a bundle through `inputs`, and through the user's own redactions."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache
from typing import Any

from waggle.capture.compare.statements import CHANGES_KEY
from waggle.engine.core import inputs
from waggle.engine.transfer.bundle import Bundle, realigned
from waggle.model.batches import Progress, batches, silently
from waggle.model.errors import InvalidInputError, TooLargeError
from waggle.model.records import Evidence, Memory, Message, Proposal, Relation
from waggle.model.scope import checked_paths
from waggle.text.secrets import REDACTED

NESTING = 32


def _compiled(pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(pattern)
    except re.error as error:
        raise InvalidInputError(
            f"A pattern to redact is no regular expression: {error}."
        ) from error


class _Screen:
    def __init__(self, patterns: Sequence[str]) -> None:
        self._patterns = [_compiled(each) for each in patterns]
        self._texts: dict[tuple[str, str], str] = {}
        self.name: Callable[[str, str], str] = cache(inputs.name)

    def masked(self, text: str) -> str:
        for pattern in self._patterns:
            text = pattern.sub(lambda found: found[0] and REDACTED, text)
        return text

    def text(self, value: str, field: str) -> str:
        return value and self.masked(inputs.stored_text(value, field))

    def id(self, value: str) -> str:
        if inputs.name(value, "An id", required=True) != value:
            raise InvalidInputError("An id holds a secret, and ids cannot be changed. Remove it.")
        return value

    def value(self, value: Any, key: str = "", depth: int = 0) -> Any:
        if depth > NESTING:
            raise TooLargeError(f"Metadata is nested more than {NESTING} deep. Flatten it.")
        if isinstance(value, Mapping):
            return {
                self.text(name, "metadata"): self.value(each, name, depth + 1)
                for name, each in value.items()
            }
        if isinstance(value, list | tuple):
            return [self.value(each, key, depth + 1) for each in value]
        if not isinstance(value, str):
            return value
        # Only its key may show that a value is a secret.
        text = self.text(value, "metadata")
        named = f'{key[-100:]}: "{text[:400]}"'
        return text if inputs.stored_text(named, "metadata") == named else REDACTED

    def message(self, message: Message) -> Message:
        message = replace(
            message,
            project_id=self.name(message.project_id, "project"),
            session_id=self.name(message.session_id, "session_id"),
            id=self.id(message.id),
            speaker=self.masked(self.name(message.speaker, "speaker")),
            agent_id=self.name(message.agent_id, "agent_id"),
            text=self.text(message.text, "A message"),
            distilled=message.distilled or message.role not in ("user", "assistant"),
            batch="",
            folder=self.masked(self.name(message.folder, "folder")),
            branch=self.name(message.branch, "branch"),
            commits=tuple(self.name(each, "A commit") for each in message.commits),
        )
        self._texts[message.project_id, message.key] = message.text
        return message

    def evidence(self, project: str, given: Sequence[Evidence]) -> tuple[Evidence, ...]:
        redacted_bundle = (
            replace(
                each,
                session_id=self.name(each.session_id, "session_id"),
                message_id=each.message_id and self.id(each.message_id),
                quote=self.text(each.quote, "A quote"),
            )
            for each in given
        )
        return tuple(
            each
            if (text := self._texts.get((project, each.message_key))) is None
            else realigned(each, text)
            for each in redacted_bundle
        )

    def memory(self, memory: Memory) -> Memory:
        project, metadata = self.name(memory.project_id, "project"), self.value(memory.metadata)
        if not isinstance(metadata.get(CHANGES_KEY, 0), int | float):
            del metadata[CHANGES_KEY]
        return replace(
            memory,
            id=self.id(memory.id),
            project_id=project,
            content=self.masked(inputs.stored_text(memory.content, "content", required=True)),
            label=self.text(memory.label, "label"),
            reason=self.text(memory.reason, "reason"),
            tags=tuple(dict.fromkeys(self.masked(self.name(tag, "A tag")) for tag in memory.tags)),
            session_id=self.name(memory.session_id, "session_id"),
            agent_id=self.name(memory.agent_id, "agent_id"),
            evidence=self.evidence(project, memory.evidence),
            anchors=tuple(
                replace(
                    each,
                    target=self.masked(self.name(each.target, "An anchor")),
                    details=self.value(each.details),
                )
                for each in memory.anchors
            ),
            applies_to=checked_paths(
                map(self.masked, inputs.names(memory.applies_to, "applies_to"))
            ),
            branch=self.name(memory.branch, "branch"),
            metadata=metadata,
        )

    def relation(self, relation: Relation) -> Relation:
        return replace(
            relation,
            id=self.id(relation.id),
            project_id=self.name(relation.project_id, "project"),
            why=self.text(relation.why, "why"),
            resolution_note=self.text(relation.resolution_note, "resolution_note"),
            winner=relation.winner
            if relation.winner in (relation.source_id, relation.target_id)
            else "",
            metadata=self.value(relation.metadata),
        )

    def proposal(self, proposal: Proposal) -> Proposal:
        project = self.name(proposal.project_id, "project")
        return replace(
            proposal,
            id=self.id(proposal.id),
            project_id=project,
            proposed_content=self.text(proposal.proposed_content, "proposed_content"),
            proposed_by=self.name(proposal.proposed_by, "proposed_by"),
            reason=self.text(proposal.reason, "reason"),
            evidence_ids=tuple(map(self.id, proposal.evidence_ids)),
            evidence=self.evidence(project, proposal.evidence),
            reviewed_by=self.name(proposal.reviewed_by, "reviewed_by"),
            review_note=self.text(proposal.review_note, "review_note"),
            approved_content=self.text(proposal.approved_content, "approved_content"),
            result_memory_id=self.name(proposal.result_memory_id, "result_memory_id"),
        )


def redacted_bundle(
    bundle: Bundle, patterns: Sequence[str] = (), progress: Progress = silently
) -> Bundle:
    """The bundle without secrets or matches of `patterns`. Refuses what may not be stored."""
    screen = _Screen(patterns)

    def each_of(records: Sequence[Any], kind: str, check: Callable[[Any], Any]) -> list[Any]:
        parts = batches(records, f"Checking {kind}", progress)
        return [check(record) for part in parts for record in part]

    projects = [
        replace(
            each,
            id=screen.name(each.name, "project"),
            name=screen.name(each.name, "project"),
            keys=tuple(key for key in each.keys if screen.text(key, "A project key") == key),
        )
        for each in bundle.projects
    ]
    return replace(
        bundle,
        projects=projects,
        # Messages come first, so that evidence is fitted to their final text.
        messages=each_of(bundle.messages, "messages", screen.message),
        memories=each_of(bundle.memories, "memories", screen.memory),
        relations=each_of(bundle.relations, "relations", screen.relation),
        proposals=each_of(bundle.proposals, "proposals", screen.proposal),
    )
