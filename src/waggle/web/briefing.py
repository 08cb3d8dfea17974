"""The brief and recalled memories in the shape of the WebMCP tools.

A private tab has the same rules in TypeScript. Both run `tests/web/engine_cases.json`.
"""

import re
from collections import defaultdict
from itertools import chain

from waggle.model.records import Memory
from waggle.model.results import Brief
from waggle.model.times import now
from waggle.replies.json_shapes import later_words
from waggle.text.quoting import shorten
from waggle.web import schemas, views

SECTION_ITEMS = 6
_SECTIONS = {
    "goal": "goal",
    "constraint": "constraints",
    "decision": "decisions",
    "preference": "decisions",
    "question": "open_questions",
}
_CONSTRAINT_WORDS = {"constraint", "requirement", "guardrail"}
_CONSTRAINT_OPENING = re.compile(r"(?:must|never|do not|don't)\b", re.IGNORECASE)


def section_of(memory: Memory) -> str:
    """Picks a memory's section. The original's files mark goals and constraints in words."""
    if memory.node_type not in ("goal", "constraint", "question"):
        words = {*map(str.lower, memory.tags), *re.findall("[a-z]+", memory.label.lower())}
        if "goal" in words:
            return "goal"
        if words & _CONSTRAINT_WORDS or _CONSTRAINT_OPENING.match(memory.content):
            return "constraints"
    return _SECTIONS.get(memory.node_type, "current_state")


def recalled(memory: Memory, most: int = views.LISTED_CHARS) -> schemas.Recalled:
    return schemas.Recalled(
        memory_id=memory.id,
        type=memory.node_type,
        content=shorten(memory.content, most),
        reason=shorten(memory.reason, most),
        status=memory.status,
        standing="established" if memory.established else "noticed",
        pinned=memory.pinned,
        personal=memory.personal,
        applies_to=list(memory.applies_to),
        branch=memory.branch,
        created_at=memory.created_at.isoformat(),
        updated_at=memory.valid_from.isoformat(),
        source=memory.origin,
        supersedes=list(memory.supersedes),
        conflicts_with=list(memory.conflicts_with),
        challenged_by=list(memory.challenged_by),
        later_words=list(later_words(memory)),
        check_this=bool(memory.needs_review) or any(a.state != "intact" for a in memory.anchors),
    )


def project_brief(brief: Brief) -> schemas.Brief:
    sections: dict[str, list[schemas.Recalled]] = defaultdict(list)
    places = {memory_id: place for place, memory_id in enumerate(brief.by_worth)}
    for memory in sorted(chain(*brief.memories.values()), key=lambda memory: places[memory.id]):
        if len(section := sections[section_of(memory)]) < SECTION_ITEMS:
            section.append(recalled(memory))
    changes = [recalled(each) for each in brief.recent_changes]
    shown = sorted({each.memory_id for each in chain(changes, *sections.values())})
    return schemas.Brief(
        project=schemas.ProjectName(id=brief.project, name=brief.project),
        goal="\n".join(each.content for each in sections["goal"]),
        goals=sections["goal"],
        current_state=sections["current_state"],
        decisions=sections["decisions"],
        constraints=sections["constraints"],
        open_questions=sections["open_questions"],
        recent_changes=changes,
        supporting_memory_ids=shown,
        # A recent change may be a second wording, which the total does not count.
        omitted=max(0, brief.total - len(shown)) + brief.elsewhere,
        noticed=brief.noticed,
        generated_at=now().isoformat(),
    )
