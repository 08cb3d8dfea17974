"""What `sync` is about to do, and what it did."""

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


def preview(sync: "Sync") -> str:
    """All of it, since a person agrees to what it shows."""
    lines = [f"## To share in {one_line(str(sync.folder))}"] if sync.outgoing else []
    for card in sync.outgoing:
        if card.deleted:
            lines.append(f"- [deleted {one_line(card.id)}] Only its id stays in the file.")
            continue
        lines.append(memory_lines(sync.described[card.id])[0])
        if details := [*card.tags, *(each.target for each in card.anchors)]:
            lines.append(DETAIL + one_line(", ".join(details)))
    lines += ["## To erase here, as a teammate did"] if sync.to_erase else []
    lines += [memory_lines(each)[0] for each in sync.to_erase]
    return wrap([*lines, *erasing.consequences(sync.erasure)])


def _arrived(memories: Sequence[Memory]) -> list[str]:
    holding = sorted((m for m in memories if m.holds), key=lambda m: m.status != "disputed")
    lines = [memory_lines(each)[0] for each in holding[:_LISTED]]
    if len(holding) > _LISTED:
        lines.append(f"{DETAIL}and {len(holding) - _LISTED:,} more; `waggle-mcp list` has them all")
    return [wrap(["## From the team folder", *lines])] if lines else []


def sync_reply(sync: "Sync") -> Reply:
    arrived = [
        sync.described[each] for each in (*sync.added, *sync.updated) if each in sync.described
    ]
    lines = [f"Read from the team folder: {len(sync.added):,} new, {len(sync.updated):,} changed."]
    if not sync.applied:
        lines.append("Nothing was written or erased. Run `waggle-mcp sync --yes` to go ahead.")
    elif sync.outgoing:
        lines.append(
            f"Wrote {counted({'file': len(sync.outgoing)})}. Commit {sync.folder} to share."
        )
    else:
        lines.append("There is nothing new to share.")
    if sync.applied and sync.to_erase:
        lines.append(f"Erased {counted({'memory': len(sync.to_erase)})} here.")
    if any(each.status == "disputed" for each in arrived):
        lines.append("Some are disputed. `waggle-mcp conflicts` shows both sides.")
    lines += [*sync.notices, *(f"Skipped: {each}" for each in sync.problems)]
    data = {
        "folder": str(sync.folder),
        "added": list(sync.added),
        "updated": list(sync.updated),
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
    quoted = [*_arrived(arrived), *([wrap(after)] if after else [])]
    return Reply(data, "\n".join([*quoted, *map(one_line, lines)]))
