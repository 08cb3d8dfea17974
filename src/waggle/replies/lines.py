"""Records as lines of text. Capture knows these forms, and never takes them for new claims."""

import re
from collections.abc import Mapping, Sequence

from waggle.model.records import HOLDS_AGAIN_AFTER, LANDED_FROM, Memory, Message, Relation
from waggle.model.times import day_of
from waggle.replies.json_shapes import NOTE_CHARS, later_words, on_branches, source_of
from waggle.text.quoting import one_line, shorten
from waggle.text.terms import content_terms

DETAIL = "  ↳ "
NOTHING_KNOWN = "Nothing is known about this project yet."
NOTHING_RELEVANT = "Nothing relevant is known."
AWAY = {
    "elsewhere": "NOT HERE, only on the branch {}",
    "unshared": "NOT HERE, from a team file of the branch {}",
    "dropped": "HISTORY, tried on the branch {}, and dropped",
    "unknown": "UNSETTLED, said on the branch {}, which is gone and may not have landed",
}
"""What is said of a branch's memory that does not hold here, by its `branch_state`."""
_COMPARED_CHARS = 2000
_PATHS_CHARS = 160
_WORD = re.compile(r"[\w+#]+")


def notice_line(text: str) -> str:
    return f"(Waggle: {one_line(text)})"


def _head(kind: str, record_id: str, *notes: str) -> str:
    plain_id = record_id.replace("[", "(").replace("]", ")")
    return f"- [{one_line(' · '.join([f'{kind} {plain_id}', *filter(None, notes)]))}]"


def _memory_state(memory: Memory) -> str:
    if memory.holds:
        return f"DISPUTED by {', '.join(memory.conflicts_with)}" if memory.conflicts_with else ""
    if memory.status == "dismissed":
        return "DISMISSED"
    if memory.branch_state:
        return AWAY[memory.branch_state].format(_branch(memory.branch))
    since = f" since {day_of(memory.valid_to)}" if memory.valid_to else ""
    by = f" by {', '.join(memory.superseded_by)}" if memory.superseded_by else ""
    return f"HISTORY, superseded{since}{by}"


def _paths_note(lead: str, paths: Sequence[str]) -> str:
    """Renders a memory's paths, without a closing bracket, which would end the line's head."""
    return f"{lead} {shorten(', '.join(paths), _PATHS_CHARS)}".replace("[", "(").replace("]", ")")


def scope_note(memory: Memory) -> str:
    if memory.personal:
        return "personal, in all projects"
    notes = [_paths_note("only in", memory.applies_to)] if memory.applies_to else []
    if memory.branch and memory.holds:
        notes.append(f"only on the branch {_branch(memory.branch)}")
    return " · ".join(notes)


def _branch(name: str) -> str:
    return _paths_note("", [name]).strip()


def branch_note(change: Mapping[str, str]) -> str:
    """What is said under a memory that another branch has replaced. It takes the change's JSON."""
    where = f"on the branch {_branch(change['branch'])}"
    if change["state"] == "unknown":
        return f'may have changed: {change["id"]} {where}, now gone, says "{change["content"]}"'
    return f"holds here; {change['id']} replaces it {where}, which has not landed"


def _document_of(memory: Memory) -> str:
    """The document that it was read from, which is its first anchor."""
    first = memory.anchors[0].target if memory.anchors else ""
    return first if f"/{memory.metadata.get('source')}".endswith(f"/{first}") else ""


def _without_repeated_title(memory: Memory) -> str:
    """Leaves out a decision record's title where the decision has all of its words."""
    title, _, decision = memory.content.partition(". ")
    is_titled = "adr" in memory.tags and title == memory.label
    words = [set(_WORD.findall(each.casefold())) for each in (title, decision)]
    return decision if is_titled and words[0] and words[0] <= words[1] else memory.content


def _label_says_more(memory: Memory) -> bool:
    if memory.is_guess and memory.established:
        return False  # It reads on its own, and its label is only the assistant's echo.
    if _document_of(memory):
        return False  # It is a heading, and one that says something is in the content.
    named = set(content_terms(memory.label))
    return bool(named) and not named.issubset(content_terms(memory.content[:_COMPARED_CHARS]))


def memory_lines(memory: Memory, *, quotes: bool = True) -> list[str]:
    origin: str = memory.origin if memory.origin in ("approved", "imported") else ""
    if document := _document_of(memory):
        origin = _paths_note(f"{origin} from".lstrip(), [document])
    standing = "pinned" if memory.pinned else "" if memory.established else "only noticed"
    date = str(day_of(memory.valid_from))
    notes = (date, scope_note(memory), origin, standing, _memory_state(memory))
    head = _head(memory.node_type, memory.id, *notes)
    label = f" ({memory.label})" if _label_says_more(memory) else ""
    why = f" Why: {memory.reason}" if memory.reason else ""
    stop = "." if why and not label and memory.content[-1:].isalnum() and why.isascii() else ""
    lines = [f"{head} {one_line(_without_repeated_title(memory) + label + stop + why)}"]
    for later_id, words in zip(memory.challenged_by, later_words(memory), strict=False):
        lines.append(DETAIL + one_line(f'may have changed: later {later_id} says "{words}"'))
    lines += [DETAIL + one_line(branch_note(each)) for each in on_branches(memory)]
    if isinstance(landed_from := memory.metadata.get(LANDED_FROM), str):
        lines.append(
            DETAIL + one_line(f"said on the branch {_branch(landed_from)}, which has landed")
        )
    taken_back = memory.metadata.get(HOLDS_AGAIN_AFTER)
    if replaced := [each for each in memory.needs_review if each != taken_back]:
        depends = one_line(", ".join(replaced))
        lines.append(f"{DETAIL}REVIEW: it depends on {depends}, which was superseded")
    if taken_back in memory.needs_review:
        lines.append(f"{DETAIL}REVIEW: it holds again, since what replaced it was taken back")
    if source_of(memory) not in ("", *(each.target for each in memory.anchors)):
        lines.append(f"{DETAIL}from: {one_line(source_of(memory))}")
    for anchor in memory.anchors:
        state = "" if anchor.state == "intact" else f" is {anchor.state}: CHECK THIS"
        if state or anchor.target != document:
            lines.append(f"{DETAIL}code: {one_line(anchor.target)}{state}")
    for each in memory.evidence if quotes else ():
        if each.quote:
            source = f"{each.role} in {each.session_id}/{each.message_id}"
            lines.append(DETAIL + one_line(f'{source}: "{each.quote}"'))
    return lines


def message_lines(message: Message) -> list[str]:
    by = f" by {', '.join(message.superseded_by)}" if message.superseded_by else ""
    head = _head(
        "message",
        f"{message.session_id}/{message.id}",
        str(day_of(message.timestamp)),
        f"{message.role} {message.speaker}".strip(),
        f"said on the branch {_branch(message.branch)}" if message.commits else "",
        message.folder and _paths_note("said in", [message.folder]),
        f"HISTORY, superseded{by}" if message.superseded else "",
    )
    return [f"{head} {one_line(message.text)}"]


def relation_line(relation: Relation) -> str:
    state = ""
    if relation.resolved_at:
        state = " (undone)" if relation.relationship == "updates" else " (settled)"
    elif relation.waits_for_branch:
        state = " (replaces it on a branch)"
    how = " (automatic)" if relation.automatic else ""
    why = f": {shorten(relation.why, NOTE_CHARS)}" if relation.why else ""
    ends = f"{relation.source_id} {relation.relationship} {relation.target_id}"
    return DETAIL + one_line(f"{relation.id}: {ends}{how}{state}{why}")
