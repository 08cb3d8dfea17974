"""A project as a folder of linked notes that Obsidian opens, and the way back.

A hidden `.abhi` file holds what was exported, so that an edited note can be told from an old one.
"""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path
from typing import get_args

from waggle.engine import inputs
from waggle.engine.admission import Policy, derived_id
from waggle.engine.bundle import Bundle, settled
from waggle.engine.core import Engine
from waggle.engine.gather import Selection, gather
from waggle.engine.lineage import is_replacement
from waggle.engine.receive import Receipt, receive
from waggle.exchange import files, notes
from waggle.exchange.archive import write_archive
from waggle.exchange.errors import BadFileError
from waggle.model.records import Memory, NodeType, Project, Relation, Relationship
from waggle.model.times import now, parse_time
from waggle.replies.budget import Reply

_EXPORTED = Path(".waggle", "exported.abhi")
_NOTE_KEY = "vault_note"


def _exported(root: Path) -> Bundle:
    return files.open_archive(root / _EXPORTED).bundle if (root / _EXPORTED).exists() else Bundle()


def _notes(root: Path) -> list[notes.Note]:
    return [
        notes.read_note(path)
        for path in sorted(root.rglob("*.[mM][dD]"))
        if path.is_file()
        and not path.is_symlink()
        and not any(part.startswith(".") for part in path.relative_to(root).parts)
    ]


def export_vault(engine: Engine, root: Path, selection: Selection) -> Reply:
    """Replaces the notes of an earlier export, unless one has an edit that was not imported."""
    bundle = gather(engine, selection)
    before = {each.id: each for each in _exported(root).memories}
    stale = [each for each in _notes(root) if each.text("id") in before] if before else []
    for note in stale:
        if not note.says(before[note.text("id")]) and not any(map(note.says, bundle.memories)):
            raise BadFileError(
                f"{note.path} was edited. Import the vault first, or use a new folder."
            )
    by_id, links = {each.id: each for each in bundle.memories}, defaultdict(list)
    for each in bundle.relations:
        if each.resolved_at is None:
            links[each.source_id].append((str(each.relationship), by_id[each.target_id]))
        if is_replacement(each):
            links[each.target_id].append(("superseded_by", by_id[each.source_id]))
    cited = {quote.message_key for each in bundle.memories for quote in each.evidence}
    kept = write_archive(replace(bundle, messages=[m for m in bundle.messages if m.key in cited]))
    with files.explained("write", root):
        root.mkdir(mode=0o700, parents=True, exist_ok=True)
        for note in stale:
            note.path.unlink()
        files.save_archive(root / _EXPORTED, kept.data)
        for memory in bundle.memories:
            folder = root / (memory.node_type if memory.holds else "history")
            folder.mkdir(exist_ok=True)
            text = notes.written(memory, links[memory.id])
            (folder / f"{notes.stem(memory)}.md").write_text(text, encoding="utf-8", newline="\n")
    data = {"root_path": str(root), "node_count": len(by_id), "edge_count": len(bundle.relations)}
    return Reply(data, f"Wrote {len(by_id):,} notes to {root}.")


def _memory(note: notes.Note, key: str, project: str, old: Memory | None) -> Memory:
    kind = note.text("type", note.text("node_type", old.node_type if old else "note"))
    began = "" if old else note.text("valid_from")
    said = (note.content, note.text("label"), note.text("reason"), kind, *note.tags)
    return Memory(
        id=(not old and note.text("id")) or derived_id("m", old.id if old else key, project, *said),
        project_id=project,
        node_type=inputs.choice(kind, f"The type in {note.path}", NodeType),
        content=note.content,
        origin="imported",
        valid_from=parse_time(began, f"valid_from in {note.path}") if began else now(),
        created_at=now(),
        status="superseded" if note.text("status") == "superseded" and not old else "current",
        label=note.text("label"),
        reason=note.text("reason"),
        tags=note.tags,
        anchors=old.anchors if old else (),
        metadata={_NOTE_KEY: key},
    )


def import_vault(
    engine: Engine, root: Path, project: str, policy: Policy, *, dry_run: bool = False
) -> Receipt:
    """An edited note corrects its memory, and a new one is a new memory. Nothing is deleted."""
    if not root.is_dir():
        raise BadFileError(f"{root} is not a folder. Give the vault's folder.")
    exported = _exported(root)
    memories, relations = {each.id: each for each in exported.memories}, list(exported.relations)
    stored = gather(engine, Selection(None, messages=False)).memories
    # A note that is edited again replaces its own last import.
    last = {(m.project_id, str(m.metadata.get(_NOTE_KEY))): m for m in stored if m.holds}
    found, by_stem = [each for each in _notes(root) if each.content], {}

    def relate(source: Memory, word: Relationship, target: Memory) -> None:
        key = derived_id("r", source.id, word, target.id)
        relations.append(Relation(key, source.project_id, source.id, target.id, word, now()))

    for note in found:
        key = note.text("id") or note.path.relative_to(root).as_posix()
        old = memories.get(key)
        name = old.project_id if old else note.text("project")
        name = name or engine.choose(project).project.name
        if not (old and note.says(old)):
            old = last.get((name, key), old)
        memory = old if old and note.says(old) else _memory(note, key, name, old)
        memories[memory.id] = by_stem[note.path.stem] = memory
        if old and old is not memory:
            memories.setdefault(old.id, old)
            relate(memory, "updates", old)
    linked = {(each.source_id, each.relationship, each.target_id) for each in relations}
    written_as = {each.path.stem: each.text("id") for each in found}
    for note in found:
        for word, stem in note.links:
            known = (note.text("id"), word, written_as.get(stem)) in linked
            if word in get_args(Relationship) and stem in by_stem and not known:
                relate(
                    by_stem[note.path.stem],
                    inputs.choice(word, "link", Relationship),
                    by_stem[stem],
                )
    final, relations = settled(list(memories.values()), relations)
    projects = {each.project_id: Project(each.project_id, each.project_id, now()) for each in final}
    projects |= {each.name: each for each in exported.projects}
    bundle = replace(
        exported, projects=list(projects.values()), memories=final, relations=relations
    )
    return receive(engine, bundle, policy, dry_run=dry_run)
