"""What `sync` is about to do, and what it did."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING

from waggle.model.records import Memory
from waggle.replies import erasing
from waggle.replies.budget import Reply
from waggle.replies.lines import DETAIL, memory_lines
from waggle.replies.receipts import counted
from waggle.text.quoting import one_line, wrap

if TYPE_CHECKING:
    from waggle.exchange.team_folder import Sync

_LISTED = 20
_IDS_NAMED = 3
_OUR_ID = re.compile(r"m-[0-9a-f]{12,16}")

UNREAD = (
    "This repository has team memory that this clone does not follow yet. Once the user has run "
    "`waggle-mcp sync` here, each conversation starts with what was pulled."
)
BEHIND = "The team folder has changed and is not read yet, so these memories may be out of date."


def preview(sync: "Sync") -> str:
    """Lists all that would be written or erased, since a person agrees to what it shows."""
    lines = [f"## To share in {one_line(str(sync.folder))}"] if sync.outgoing else []
    new = set(sync.first_shared)
    for record in sync.outgoing:
        if record.deleted:
            lines.append(f"- [deleted {one_line(record.id)}] Only its id stays in the file.")
            continue
        memory = sync.described[record.id]
        lines.append(memory_lines(memory)[0])
        if replaced := sorted(other for name, other in record.links if name == "supersedes"):
            lines.append(DETAIL + one_line(f"replaces {', '.join(replaced)}"))
        if memory.holds and memory.id not in new:
            lines.append(f"{DETAIL}a change to its file")
        if details := [*record.tags, *(each.target for each in record.anchors)]:
            lines.append(DETAIL + one_line(", ".join(details)))
    lines += ["## To erase here, as a teammate did"] if sync.to_erase else []
    lines += [memory_lines(each)[0] for each in sync.to_erase]
    return wrap([*lines, *erasing.consequences(sync.erasure)])


def _section(heading: str, memories: Sequence[Memory]) -> list[str]:
    lines = [memory_lines(each)[0] for each in memories[:_LISTED]]
    if len(memories) > _LISTED:
        lines.append(f"{DETAIL}and {len(memories) - _LISTED:,} more")
    return [f"## {heading}", *lines] if lines else []


def news_line(sync: "Sync") -> str:
    """Tells a person what the start hook read."""
    if not (sync.added or sync.updated or sync.conflicts):
        return ""
    line = f"Waggle read the team folder: {len(sync.added):,} new, {len(sync.updated):,} changed."
    conflicts = counted({"conflict": len(sync.conflicts)})
    return f"{line} `waggle-mcp review` settles {conflicts}." if sync.conflicts else line


def waiting_line(sync: "Sync") -> str:
    """Says what only `sync` can do. It stands outside the wrapper, so it has no text of a file."""
    parts = []
    if sync.to_erase and not sync.applied:
        ids = [each.id for each in sync.to_erase if _OUR_ID.fullmatch(each.id)][:_IDS_NAMED]
        deleted = counted({"memory": len(sync.to_erase)}) + f" ({', '.join(ids)})" * bool(ids)
        parts.append(f"A teammate deleted {deleted}, which `waggle-mcp sync` erases here too.")
    if sync.problems:
        files = counted({"file": len(sync.problems)})
        parts.append(f"{files} of the team folder cannot be read: `waggle-mcp sync` says why.")
    return " ".join(parts)


def _summary(sync: "Sync") -> list[str]:
    lines = [f"Read from the team folder: {len(sync.added):,} new, {len(sync.updated):,} changed."]
    if sync.merged:
        lines.append(f"Merged {counted({'duplicate': len(sync.merged)})}.")
    if not sync.applied:
        lines.append("Nothing was written or erased. Run `waggle-mcp sync --yes` to go ahead.")
        lines += ["To keep a memory to yourself, add `--leave-out ID`."] * bool(sync.first_shared)
    elif sync.outgoing:
        files = counted({"file": len(sync.outgoing)})
        lines.append(f"Wrote {files}. Commit {sync.folder} to share.")
    else:
        lines.append("There is nothing new to share.")
    if sync.applied and sync.to_erase:
        lines.append(f"Erased {counted({'memory': len(sync.to_erase)})} here.")
    if sync.left_out:
        ids = ", ".join(sync.left_out[-_IDS_NAMED:])
        more = f" and {len(sync.left_out) - _IDS_NAMED:,} more" * (len(sync.left_out) > _IDS_NAMED)
        lines.append(f"Left out: {ids}{more}. `--share ID` shares one after all.")
    return lines


def sync_reply(sync: "Sync") -> Reply:
    came = {*sync.added, *sync.updated}
    arrived = [m for m in sync.described.values() if m.id in came and m.status == "current"]
    disputed = [each for each in sync.described.values() if each.status == "disputed"]
    lines = _summary(sync)
    if disputed:
        lines.append("`waggle-mcp review` settles conflicts. Then sync again to tell the team.")
    lines += [*sync.notices, *(f"Skipped: {each}" for each in sync.problems)]
    data = {
        "folder": str(sync.folder),
        "added": list(sync.added),
        "updated": list(sync.updated),
        "merged": list(sync.merged),
        "disputed": [each.id for each in disputed],
        "left_out": list(sync.left_out),
        "applied": sync.applied,
        "shared": [
            {"id": each.id, "content": each.content, "reason": each.reason, "deleted": each.deleted}
            | ({} if each.deleted else {"status": sync.described[each.id].status})
            for each in sync.outgoing
        ],
        "erased": [each.id for each in sync.to_erase],
        "holding_again": [each.id for each in sync.erasure.holding_again],
        "problems": sync.problems,
        "notices": sync.notices,
    }
    after = erasing.consequences(sync.erasure) if sync.applied else []
    quoted = [
        *_section("From the team folder", arrived),
        *_section("In conflict", disputed),
        *after,
    ]
    return Reply(data, "\n".join([*([wrap(quoted)] if quoted else []), *map(one_line, lines)]))
