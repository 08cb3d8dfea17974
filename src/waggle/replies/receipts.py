"""The summaries of an import and of a move."""

from collections import Counter
from collections.abc import Mapping
from typing import TYPE_CHECKING

from waggle.model.imports import SkipReason
from waggle.replies.budget import Reply
from waggle.replies.lines import DETAIL, notice_line
from waggle.text.quoting import one_line, shorten

if TYPE_CHECKING:
    from waggle.engine import Moved, Receipt

_LISTED = 20
_PLURALS = {"memory": "memories"}
_KEYS = {"memory": "nodes", "relation": "edges", "message": "messages"}


def counted(counts: Mapping[str, int]) -> str:
    """Puts counts into words, such as "1 memory, 2 relations"."""
    parts = (
        f"{count:,} {kind if count == 1 else _PLURALS.get(kind, f'{kind}s')}"
        for kind, count in counts.items()
        if count
    )
    return ", ".join(parts) or "nothing"


def receipt_reply(receipt: "Receipt", most: int | None = _LISTED) -> Reply:
    """Sums up an import. `most` bounds the data's lists; the text names only the first few."""
    skipped = Counter(each.kind for each in receipt.skipped)
    tallies = {
        "created": receipt.added,
        "updated": receipt.updated,
        "unchanged": receipt.unchanged,
        "skipped": skipped,
    }
    data = {
        "dry_run": receipt.dry_run,
        "projects": list(receipt.projects[:most]),
        **{
            f"{key}_{what}": counts.get(kind, 0)
            for kind, key in _KEYS.items()
            for what, counts in tallies.items()
        },
        "superseded": list(receipt.superseded[:most]),
        "merged": list(receipt.merged[:most]),
        "disputed": list(receipt.disputed[:most]),
        "skipped": [each._asdict() for each in receipt.skipped[:most]],
        "notices": list(receipt.notices),
    }
    projects = one_line(shorten(", ".join(receipt.projects), 300))
    text = ["Dry run: nothing was changed."] if receipt.dry_run else []
    verb = "Would add" if receipt.dry_run else "Added"
    text.append(f"{verb} {counted(receipt.added)}{projects and f' to {projects}'}.")
    titles = {"Updated": receipt.updated, "Already here": receipt.unchanged, "Skipped": skipped}
    text += [f"{title}: {counted(each)}." for title, each in titles.items() if any(each.values())]
    text += [
        DETAIL + one_line(f"{kind} {id_}: {why}") for kind, id_, why in receipt.skipped[:_LISTED]
    ]
    if len(receipt.skipped) > _LISTED:
        text.append(f"{DETAIL}and {len(receipt.skipped) - _LISTED:,} more; --json lists them all")
    if receipt.superseded:
        text.append(
            f"Replaced by the file: {one_line(shorten(', '.join(receipt.superseded), 300))}"
        )
    if receipt.merged:
        verb = "Would merge" if receipt.dry_run else "Merged"
        text.append(f"{verb} {counted({'duplicate': len(receipt.merged)})}.")
    if receipt.disputed:
        ids = one_line(shorten(", ".join(receipt.disputed), 300))
        text.append(f"In conflict: {ids}. `waggle-mcp conflicts` shows both sides.")
    if any(each.why is SkipReason.DELETED for each in receipt.skipped):
        text.append("To bring back what was deleted here, import with --restore-deleted.")
    if any(each.why is SkipReason.ELSEWHERE for each in receipt.skipped):
        text.append("To copy those, import with --project. To move them, run `move-project`.")
    return Reply(data, "\n".join([*text, *map(notice_line, receipt.notices)]))


def moved_reply(moved: "Moved") -> Reply:
    name, compared = moved.project.name, moved.compared
    joined, clashes = len(compared.repeats) + len(compared.outdated), len(compared.clashes)
    data = {
        "dry_run": moved.dry_run,
        "old": moved.old_name,
        "project": name,
        "merged": moved.merged,
        "duplicates": joined,
        "conflicts": clashes,
        **{key: moved.counts[kind] for kind, key in _KEYS.items()},
    }
    verbs = ("Would merge", "Merged") if moved.merged else ("Would give", "Gave")
    way = "into" if moved.merged else "to"
    text = ["Dry run: nothing was changed."] if moved.dry_run else []
    text.append(
        f"{verbs[not moved.dry_run]} {counted(moved.counts)} of {moved.old_name} {way} {name}."
    )
    if joined or clashes:
        text.append(f"Between the two: {counted({'duplicate': joined, 'conflict': clashes})}.")
    if clashes and not moved.dry_run:
        text.append("`waggle-mcp conflicts` shows both sides.")
    if moved.left_folder:
        text.append(f"{moved.left_folder} starts afresh.")
    return Reply(data, "\n".join(map(one_line, text)))
