"""A project as a folder of linked notes that Obsidian opens, and the way back.

A hidden `.abhi` file holds what was exported, so that an edited note can be told from an old one.
"""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import cast, get_args

from waggle.engine import (
    Bundle,
    Policy,
    Receipt,
    Selection,
    Waggle,
    derived_id,
    export_bundle,
    import_bundle,
    inputs,
    is_replacement,
    moved_to,
    text_digest,
    with_consistent_statuses,
)
from waggle.exchange import files, notes
from waggle.exchange.archive import write_archive
from waggle.exchange.errors import BadFileError
from waggle.exchange.front_matter import refuse_merge_markers
from waggle.model.errors import TooLargeError
from waggle.model.records import (
    BRANCH_WORK,
    Memory,
    NodeType,
    Project,
    Relation,
    Relationship,
    Status,
)
from waggle.model.times import now, parse_time
from waggle.replies.budget import Reply
from waggle.replies.receipts import counted
from waggle.text.quoting import one_line

MOST_NOTES = 100_000

# Not in `.waggle`, which a team commits, since it holds messages.
_EXPORTED = ".waggle-export.abhi"
_NOTE_KEY = "vault_note"
_REPLACED_BY = "superseded_by"
_NOTICES = 10
_ENDED: dict[str, Status] = {"superseded": "superseded", "dismissed": "dismissed"}


def _exported(root: Path) -> Bundle:
    return files.open_archive(root / _EXPORTED).bundle if (root / _EXPORTED).exists() else Bundle()


def _notes(root: Path) -> list[notes.Note]:
    paths = [
        path
        for path in sorted(root.rglob("*.[mM][dD]"))
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]
    if len(paths) > MOST_NOTES:
        raise TooLargeError(f"{root} is over the limit of {MOST_NOTES:,} notes. Give a part of it.")
    return [notes.read_note(each) for each in paths]


def _refuse_edits(stale: Sequence[notes.Note], before: Mapping[str, Memory], later: Bundle) -> None:
    worded = defaultdict(list)
    for memory in later.memories:
        worded[text_digest(memory.content)].append(memory)
    for note in stale:
        if not any(map(note.says, [before[note.text("id")], *worded[text_digest(note.content)]])):
            raise BadFileError(
                f"{note.path} was edited. Import the vault first, or use a new folder."
            )


def _keep_out_of_git(root: Path) -> None:
    """Has git ignore the record of the export, which holds whole messages."""
    ignored = root / ".gitignore"
    before = ignored.read_bytes() if ignored.exists() else b""
    if _EXPORTED.encode() not in before.splitlines():
        with files.replacing(ignored, durable=False) as draft:
            draft.write_bytes(b"\n".join([*before.splitlines(), _EXPORTED.encode(), b""]))


def export_vault(engine: Waggle, root: Path, selection: Selection) -> Reply:
    """Replaces the notes of an earlier export, unless one has an edit that was not imported."""
    bundle = engine.run(export_bundle, selection)
    before = {each.id: each for each in _exported(root).memories}
    stale = [each for each in _notes(root) if each.text("id") in before] if before else []
    _refuse_edits(stale, before, bundle)
    by_id, links = {each.id: each for each in bundle.memories}, defaultdict(list)
    for each in bundle.relations:
        if each.resolved_at is None and each.relationship != "challenges":
            links[each.source_id].append((str(each.relationship), by_id[each.target_id]))
        if is_replacement(each):
            links[each.target_id].append((_REPLACED_BY, by_id[each.source_id]))
    cited = {quote.message_key for each in bundle.memories for quote in each.evidence}
    kept = write_archive(replace(bundle, messages=[m for m in bundle.messages if m.key in cited]))
    with files.explained("write", root):
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        paths = {
            root / (each.node_type if each.holds else "history") / f"{notes.stem(each)}.md": each
            for each in bundle.memories
        }
        for path, memory in paths.items():
            path.parent.mkdir(exist_ok=True)
            with files.replacing(path, durable=False) as draft:
                draft.write_bytes(notes.written(memory, links[memory.id]).encode())
        # Last, so that a full disk takes no note away.
        for note in stale:
            if note.path not in paths:
                note.path.unlink()
        _keep_out_of_git(root)
        files.save_archive(root / _EXPORTED, kept.data)
    data = {"root_path": str(root), "node_count": len(by_id), "edge_count": len(bundle.relations)}
    return Reply(data, one_line(f"Wrote {counted({'note': len(by_id)})} to {root}."))


def _memory(note: notes.Note, key: str, project: str, old: Memory | None) -> Memory:
    refuse_merge_markers(note.content, note.path)
    kind = note.text("type", note.text("node_type", old.node_type if old else "note"))
    began, field = "" if old else note.text("valid_from"), f"valid_from in {note.path}"
    said = (note.content, note.text("label"), note.text("reason"), kind, *note.tags)
    return Memory(
        id=(not old and note.text("id")) or derived_id("m", old.id if old else key, project, *said),
        project_id=project,
        node_type=inputs.choice(kind, f"The type in {note.path}", NodeType),
        content=note.content,
        origin="imported",
        valid_from=parse_time(began, field, typed=True) if began else now(),
        created_at=now(),
        status=_ENDED.get("" if old else note.text("status").lower(), "current"),
        standing="noticed"
        if note.text("standing").lower() == "noticed" and not old
        else "established",
        label=note.text("label"),
        reason=note.text("reason"),
        tags=note.tags,
        anchors=old.anchors if old else (),
        applies_to=old.applies_to if old else (),
        branch=old.branch if old else note.text("branch"),
        metadata={_NOTE_KEY: key}
        | {k: v for k, v in (old.metadata if old else {}).items() if k == BRANCH_WORK},
    )


def _keyed(root: Path) -> dict[str, notes.Note]:
    found: dict[str, notes.Note] = {}
    for note in (each for each in _notes(root) if each.content):
        twin = found.setdefault(note.text("id") or note.path.relative_to(root).as_posix(), note)
        if twin is not note:
            raise BadFileError(f"{note.path} has the id of {twin.path}. Remove it from the copy.")
    return found


def _relation(source: Memory, word: Relationship, target: Memory) -> Relation:
    key = derived_id("r", source.id, word, target.id)
    return Relation(key, source.project_id, source.id, target.id, word, now())


def _new_links(
    read: Sequence[tuple[notes.Note, Memory]], exported: Sequence[Relation]
) -> tuple[list[Relation], list[str]]:
    """The relations that a person added, and a notice for each link that makes none."""
    known = {(each.source_id, each.relationship, each.target_id) for each in exported}
    by_stem = {note.path.stem.casefold(): (note, memory) for note, memory in read}
    relations, notices = [], []
    for note, memory in read:
        for word, stem in (link for link in note.links if link[0] != _REPLACED_BY):
            if word not in get_args(Relationship):
                words = ", ".join(get_args(Relationship))
                notices.append(f"{note.path} has a link called {word}. Write one of: {words}.")
            elif not (other := by_stem.get(stem.casefold())):
                notices.append(f"{note.path} links to {stem}, which is no note of this vault.")
            elif (note.text("id"), word, other[0].text("id")) not in known:
                relations.append(_relation(memory, cast(Relationship, word), other[1]))
    return relations, notices[:_NOTICES]


def import_vault(
    engine: Waggle, root: Path, project: str, policy: Policy, *, dry_run: bool = False
) -> Receipt:
    """Imports notes: an edit corrects its memory, and a new one adds one. Nothing is deleted."""
    if not root.is_dir():
        raise BadFileError(f"{root} is not a folder. Give the vault's folder.")
    default = cache(lambda: engine.choose(project).project)
    exported = moved_to(_exported(root), default()) if project else _exported(root)
    projects = {each.name: each for each in exported.projects}
    memories, relations = {each.id: each for each in exported.memories}, list(exported.relations)
    stored = engine.run(export_bundle, Selection(None, messages=False, with_personal=True)).memories
    # A note that is edited again replaces its own last import.
    last = {(m.project_id, str(m.metadata.get(_NOTE_KEY))): m for m in stored if m.holds}
    read = []
    for key, note in _keyed(root).items():
        old = memories.get(key)
        # `project` is a common property in Obsidian, so it counts only on a note of ours.
        own = "" if project or not note.text("id") else note.text("project")
        name = old.project_id if old else own or default().name
        if name not in projects:
            projects[name] = Project(name, name, now()) if own else replace(default(), id=name)
        if not (old and note.says(old)):
            old = last.get((name, key), old)
        memory = old if old and note.says(old) else _memory(note, key, name, old)
        memories[memory.id] = memory
        read.append((note, memory))
        if old and old is not memory:
            memories.setdefault(old.id, old)
            relations.append(_relation(memory, "updates", old))
            relations += [
                replace(each, id=derived_id("r", memory.id, each.id), source_id=memory.id)
                for each in relations
                if each.waits_for_branch and each.source_id == old.id
            ]
    links, notices = _new_links(read, exported.relations)
    final, relations = with_consistent_statuses(list(memories.values()), [*relations, *links])
    bundle = replace(
        exported, projects=list(projects.values()), memories=final, relations=relations
    )
    return engine.run(import_bundle, bundle, policy, into=project, dry_run=dry_run).noting(notices)
