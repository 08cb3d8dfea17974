"""The file operations as commands and tools offer them: paths in, a reply out."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from waggle.engine import (
    OTHER_PROJECTS,
    Bundle,
    Policy,
    Receipt,
    Selection,
    Waggle,
    import_bundle,
    redacted_bundle,
)
from waggle.exchange import compare, files, original_database
from waggle.exchange.abhi.encode import written_relations
from waggle.exchange.archive import Archive, ArchiveBytes, export_bytes, gc_paused, write_archive
from waggle.exchange.errors import BadFileError
from waggle.model import limits
from waggle.model.batches import Progress, silently
from waggle.model.errors import InvalidInputError
from waggle.replies import lines, reads
from waggle.replies.budget import Reply
from waggle.replies.json_shapes import Json
from waggle.replies.receipts import counted
from waggle.settings import Settings
from waggle.text.quoting import one_line, shorten, wrap
from waggle.text.secrets import redact

LISTED = 50


def _written(path: Path, written: ArchiveBytes) -> Reply:
    manifest, counts = written.manifest, written.manifest["counts"]
    projects = [repo["name"] for repo in manifest["repos"]]
    data = {
        "output_path": str(path),
        "projects": projects,
        "node_count": counts["nodes"],
        "edge_count": counts["edges"],
        "message_count": counts["transcripts"],
        "content_hash": manifest["content_hash"],
        "abhi_spec_version": manifest["schema_version"],
        "encrypted": manifest["encryption"]["enabled"],
        "signed": manifest["signatures"]["present"],
    }
    held = {
        "memory": counts["nodes"],
        "relation": counts["edges"],
        "message": counts["transcripts"],
    }
    of = f" of {shorten(', '.join(projects), 300)}" if projects else ""
    return Reply(
        data, f"{one_line(f'Wrote {counted(held)}{of} to {path}.')}\n{data['content_hash']}"
    )


def export_file(
    waggle: Waggle,
    path: Path,
    selection: Selection,
    *,
    patterns: Sequence[str] = (),
    passphrase: str = "",
    key_folder: Path | None = None,
    force: bool = False,
    progress: Progress = silently,
) -> Reply:
    files.check_archive_name(path)
    written = export_bytes(
        waggle,
        selection,
        redact=patterns,
        passphrase=passphrase,
        key_folder=key_folder,
        progress=progress,
    )
    if not any(written.manifest["counts"].values()) and not force:
        if os.path.lexists(path):
            raise InvalidInputError(f"There is nothing to export, so {path} was left as it is.")
        if not (selection.session_id or selection.agent_id or selection.since):
            raise InvalidInputError(f"There is nothing to export. {OTHER_PROJECTS}")
    files.save_archive(path, written.data, force=force)
    return _written(path, written)


def _opened(
    path: Path, passphrase: str, signed: bool, public_key: Path | None, progress: Progress
) -> Archive:
    archive = files.open_archive(path, passphrase, progress)
    if signed or public_key:
        archive.require_signature(files.read_bytes(public_key) if public_key else None)
    return archive


@gc_paused()
def import_file(
    waggle: Waggle,
    path: Path,
    policy: Policy,
    *,
    passphrase: str = "",
    into: str = "",
    signed: bool = False,
    public_key: Path | None = None,
    dry_run: bool = False,
    progress: Progress = silently,
) -> Receipt:
    """Imports an `.abhi` file or a database of the original."""
    if original_database.is_database(path):
        if signed or public_key:
            raise BadFileError("A database has no signature. Import it without asking for one.")
        bundle, notices = original_database.read_tenant(path, waggle.tenant)
    else:
        archive = _opened(path, passphrase, signed, public_key, progress)
        bundle, notices = archive.bundle, archive.warnings
    receipt = waggle.run(
        import_bundle, bundle, policy, into=into, dry_run=dry_run, progress=progress
    )
    return receipt.noting(notices)


def _facts(path: Path, archive: Archive) -> Json:
    bundle, container = archive.bundle, archive.container
    relations = written_relations(bundle)
    return {
        "input_path": str(path),
        "abhi_spec_version": shorten(str(container.manifest["schema_version"]), 20),
        "content_hash": container.content_hash,
        "encrypted": container.encrypted,
        "signed_by": container.signer,
        "projects": [redact(each.name) for each in bundle.projects],
        "node_count": len(bundle.memories),
        "edge_count": len(relations),
        "message_count": len(bundle.messages),
        "embedding_count": archive.vectors,
        "statuses": dict(Counter(each.status for each in bundle.memories)),
        "node_types": dict(Counter(each.node_type for each in bundle.memories)),
        "edge_types": dict(Counter(each.relationship for each in relations)),
        "warnings": archive.warnings,
    }


def inspect_file(path: Path, passphrase: str = "", progress: Progress = silently) -> Reply:
    facts = _facts(path, files.open_archive(path, passphrase, progress))

    def spelled(name: str) -> str:
        return ", ".join(f"{count:,} {word}" for word, count in facts[name].items()) or "none"

    text = [
        f"{path}: schema {facts['abhi_spec_version']}, {facts['content_hash']}",
        f"Projects: {shorten(', '.join(facts['projects']), 600) or 'none'}",
        f"Memories: {spelled('statuses')}",
        f"Types: {spelled('node_types')}",
        f"Relations: {spelled('edge_types')}",
        f"Messages: {facts['message_count']:,}",
        f"Encrypted: {'yes' if facts['encrypted'] else 'no'}",
        f"Signed by: {facts['signed_by'] or 'nobody'}",
        *facts["warnings"],
    ]
    return Reply(facts, "\n".join(map(one_line, text)))


def validate_file(
    path: Path,
    passphrase: str = "",
    *,
    signed: bool = False,
    public_key: Path | None = None,
    progress: Progress = silently,
) -> Reply:
    """Checks a file, and raises whatever an import of it would."""
    archive = _opened(path, passphrase, signed, public_key, progress)
    redacted_bundle(archive.bundle, progress=progress)
    facts = _facts(path, archive)
    held = counted({"memory": facts["node_count"], "relation": facts["edge_count"]})
    signer = f" Signed by {facts['signed_by']}." if facts["signed_by"] else ""
    text = [one_line(f"{path} is valid: {held}.{signer}"), *archive.warnings]
    return Reply({"valid": True, "errors": []} | facts, "\n".join(text))


def query_file(path: Path, query: str, passphrase: str = "", *, limit: int = 10) -> Reply:
    """Searches by keywords in a passing store, so that the rules of recall hold for files too."""
    bundle = files.open_archive(path, passphrase).bundle
    with TemporaryDirectory() as folder:
        settings = Settings(db_path=Path(folder, "file.db"), model="deterministic")
        with Waggle(settings, folder=None) as waggle:
            import_bundle(waggle, bundle, into="file")
            waggle.reindex()
            found = waggle.search(query, project="file", limit=min(limit, limits.RESULTS))
    reply = reads.search_reply(found)
    ids = [each["id"] for each in reply.data["results"] if each["kind"] == "memory"]
    return Reply(reply.data | {"node_ids": ids, "node_count": len(ids)}, reply.text)


def diff_files(one: Path, other: Path, passphrase: str = "") -> Reply:
    before, after = (
        redacted_bundle(files.open_archive(each, passphrase).bundle) for each in (one, other)
    )
    found = compare.difference(before, after)
    old, new = compare.keyed(before)["nodes"], compare.keyed(after)["nodes"]
    text = [
        f"{name.replace('_', ' ').capitalize()}: {len(ids):,}" for name, ids in found.items() if ids
    ]
    for mark, what in (("+", "added"), ("-", "removed"), ("~", "updated")):
        for key in found[f"nodes_{what}"]:
            memory = new.get(key) or old[key]
            changed = ", ".join(compare.changed_fields(old.get(key, memory), memory))
            short = replace(memory, content=shorten(memory.content, 120), reason="", label="")
            line = lines.memory_lines(short, quotes=False)[0][2:]
            text.append(f"{mark} {line}{changed and f' (changed: {changed})'}")
    data = {**found, "identical": not text, "omitted": 0}
    return Reply(data, wrap(text) if text else "The files hold the same.")


def merge_files(
    sources: tuple[Path | None, Path, Path],
    output: Path,
    strategy: compare.MergeStrategy,
    passphrase: str = "",
    *,
    dry_run: bool = False,
) -> Reply:
    """Merges `sources`: the base, left and right. If one is encrypted, so is the result."""
    archives = [files.open_archive(each, passphrase) for each in sources if each]
    base = archives[0].bundle if sources[0] else Bundle()
    merged = compare.merge(base, archives[-2].bundle, archives[-1].bundle, strategy)
    encrypted = any(each.container.encrypted for each in archives)
    written = write_archive(
        redacted_bundle(merged.bundle), passphrase=passphrase if encrypted else ""
    )
    if not dry_run:
        files.save_archive(output, written.data)
    reply = _written(output, written)
    data = {
        "dry_run": dry_run,
        "conflicts": merged.clashes[:LISTED],
        "contradict_edges_added": merged.disputes,
        "dangling_edges_dropped": merged.dropped_edges,
    }
    text = [reply.text.replace("Wrote", "Would write", dry_run)]
    if merged.clashes:
        text.append(one_line(f"Both sides edited these, and {strategy} chose: {data['conflicts']}"))
    if merged.disputes:
        text.append(f"Corrected on both sides, and now disputed: {merged.disputes:,}.")
    return Reply(reply.data | data, "\n".join(text))
