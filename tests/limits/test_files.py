"""`.abhi` files, transcripts, documents, the team folder and vaults."""

import json
import struct
from pathlib import Path

import pytest

from tests.clients.support import command, stored, write
from tests.exchange.support import entries, node, zipped
from tests.limits.rows import FULL, prose, refused, row, sparse, value
from tests.support import say
from waggle import WaggleError
from waggle.clients.loaded_files import loaded_files
from waggle.engine.transfer.exporter import Selection
from waggle.exchange.abhi import layout
from waggle.exchange.archive import export_bytes, import_bytes
from waggle.exchange.front_matter import split_front_matter
from waggle.exchange.team_folder import sync_folder

MANIFEST = {"manifest.json": '{"schema_version": "2.0.0"}'}


def said_by(*arguments):
    """What a command prints, or its error."""
    try:
        return command(*arguments).output
    except WaggleError as error:
        return str(error)


def padded(members, size):
    """An archive that is large enough to expand as far as it does."""
    data = zipped(MANIFEST | members)
    return data[:4] + bytes(size // layout.MOST_EXPANSION) + data[4:]


@row("The file, and what it expands to", "exchange.abhi.layout.MOST_BYTES")
def test_a_large_archive(waggle):
    with refused(layout.MOST_BYTES // layout.MIB):
        command("import", sparse(Path("large.abhi"), layout.MOST_BYTES + 1))
    data = bytearray(padded({"nodes.jsonl": "\n"}, 2 * layout.MOST_BYTES))
    struct.pack_into("<I", data, data.rindex(b"PK\1\2") + 24, layout.MOST_BYTES + 1)
    with refused(layout.MOST_BYTES // layout.MIB):
        import_bytes(waggle, bytes(data))


@row("Its expansion", "exchange.abhi.layout.MOST_EXPANSION", "exchange.abhi.layout.EXPANDS_FREELY")
def test_a_bomb(waggle):
    with refused(layout.EXPANDS_FREELY // layout.MIB):
        import_bytes(waggle, zipped(MANIFEST | {"nodes.jsonl": bytes(layout.EXPANDS_FREELY)}))


@row("Its entries", "exchange.abhi.layout.MOST_ENTRIES")
def test_many_entries(waggle):
    most = layout.MOST_ENTRIES
    import_bytes(waggle, zipped(MANIFEST | {str(n): "" for n in range(most - 1)}))
    with refused(most):
        import_bytes(waggle, zipped(MANIFEST | {str(n): "" for n in range(most)}))
    # A directory of millions, whose end says that there is one.
    data = zipped({"a": ""})
    start, end = data.index(b"PK\1\2"), bytearray(data[data.index(b"PK\5\6") :])
    directory = data[start : -len(end)] * 3_000_000
    struct.pack_into("<I", end, 12, len(directory))
    with refused(most):
        import_bytes(waggle, b"".join([data[:start], directory, end]))


@row("Records in an entry", "exchange.abhi.layout.MOST_LINES")
def test_many_records(waggle, lowered):
    most = lowered("exchange.abhi.layout.MOST_LINES", 1000)
    import_bytes(waggle, zipped(MANIFEST | {"context_windows.jsonl": "{}\n" * most}))
    with refused(most):
        import_bytes(waggle, zipped(MANIFEST | {"context_windows.jsonl": "{}\n" * (most + 1)}))


@row("One record", "exchange.abhi.layout.MOST_LINE_BYTES")
def test_a_long_record(waggle, lowered):
    most = lowered("exchange.abhi.layout.MOST_LINE_BYTES", layout.MIB)
    line = json.dumps(node("n", unknown="a" * (most - 1000))).ljust(most)
    assert import_bytes(waggle, padded({"nodes.jsonl": line}, 2 * most)).added
    with refused(most // layout.MIB):
        import_bytes(waggle, padded({"nodes.jsonl": line + " "}, 2 * most))


@row("Values in a record, a hook's input or any line of JSON", "exchange.json_lines.MOST_TOKENS")
def test_many_values(waggle):
    most = value("exchange.json_lines.MOST_TOKENS")
    with refused(most):
        import_bytes(waggle, zipped(MANIFEST | {"nodes.jsonl": f'{{"a":[{"{}," * most}0]}}'}))


@row("Nesting of metadata", "engine.transfer.redaction.NESTING")
def test_deep_metadata(waggle):
    def nested(depth):
        line = json.dumps(node("n", metadata="@"))
        deep = '{"a":' * depth + "0" + "}" * depth
        return zipped(MANIFEST | {"nodes.jsonl": line.replace('"@"', deep)})

    with refused(most := value("engine.transfer.redaction.NESTING")):
        import_bytes(waggle, nested(most + 1))
    with pytest.raises(WaggleError):
        import_bytes(waggle, nested(100_000))
    assert import_bytes(waggle, nested(most)).added


@row("Rounds of key derivation", "exchange.abhi.crypto._MOST_ITERATIONS")
def test_many_rounds(waggle, monkeypatch):
    most = value("exchange.abhi.crypto._MOST_ITERATIONS")
    say(waggle, "We chose SQLite for the cache.")
    sealed = entries(export_bytes(waggle, Selection(None), passphrase="a").data)
    slower = {name: body.replace(b":600000", b":%d" % (most + 1)) for name, body in sealed.items()}
    with refused(most):
        import_bytes(waggle, zipped(slower), passphrase="a")


def record(text):
    shared = {"sessionId": "one", "cwd": str(Path.cwd()), "timestamp": "2026-03-10T09:00:00Z"}
    return json.dumps({"type": "user", "message": {"content": text}, **shared}) + "\n"


@row("A transcript, once expanded", "exchange.transcripts.transcript.MOST_BYTES")
def test_a_large_transcript(waggle, lowered):
    most = lowered("exchange.transcripts.transcript.MOST_BYTES", 100_000)
    assert f"{most:,}" in said_by("ingest", sparse(Path("large.jsonl"), most + 1))


@row("A line of a transcript", "exchange.transcripts.transcript.LINE_BYTES")
def test_a_long_line(waggle, lowered):
    most = lowered("exchange.transcripts.transcript.LINE_BYTES", 100_000)
    command("ingest", write(Path("a.jsonl"), record("a" * most) + record("The next one")))
    assert stored(waggle) == ["The next one"]


@row(
    "A decision record or instruction file",
    *(f"exchange.documents.text_files.MOST_{each}" for each in ("BYTES", "LINES")),
    "exchange.documents.ingest.MOST_ITEMS",
)
def test_a_large_document(waggle, lowered):
    size, lines = (
        value(f"exchange.documents.text_files.MOST_{each}") for each in ("BYTES", "LINES")
    )
    count = lowered("exchange.documents.ingest.MOST_ITEMS", 20)
    rules = [f"- Never deploy service{n} on host{n}.\n" for n in range(count + 1)]
    for most, text in {size: "a" * (size + 1), lines: "\n" * (lines + 1), count: rules}.items():
        assert f"{most:,}" in said_by("ingest", write(Path("AGENTS.md"), "".join(text)))
    assert not waggle.projects()
    command("ingest", write(Path("AGENTS.md"), "".join(rules[1:])))
    assert len(waggle.memories()) == count
    head = "# Queue\n\nStatus: Accepted\n\n## Decision\n\nJobs use Celery.\n\n"
    for number, piece in enumerate([prose(100), "[", "*a", "> ", "`a``", "<a "], 1):
        text = (head + piece * size)[: size if FULL else size // 100]
        command("ingest", write(Path(f"{number}/adr/0001-queue.md"), text))
    assert "Celery" in command("list").output


@row(
    "A record in reStructuredText",
    *(f"exchange.documents.restructured_text.MOST_{e}" for e in ("CHARS", "PARAGRAPH_CHARS")),
)
def test_a_large_record_in_restructured_text(waggle):
    head = "Queue\n#####\n\nDecision\n********\n\nJobs use Celery.\n\n"
    for name, piece in (("CHARS", "a" * 98 + "\n\n"), ("PARAGRAPH_CHARS", "a\n")):
        most = value(f"exchange.documents.restructured_text.MOST_{name}")
        path = write(Path("adr/0001.rst"), head + piece * (most // len(piece) + 1))
        assert f"{most:,}" in said_by("ingest", path)
    assert not waggle.projects()
    command("ingest", write(Path("adr/0001.rst"), head + "a\n" * (most // 2)))
    assert "Celery" in command("list").output


@row("A record's decision", "exchange.documents.records.DECISION_CHARS")
def test_a_long_decision(waggle):
    most = value("exchange.documents.records.DECISION_CHARS")
    text = "# Queue\n\n## Decision\n\n" + "Jobs wait. " * most
    command("ingest", write(Path("adr/0001.md"), text))
    assert waggle.memories()[0].content.count("Jobs wait.") == (most + 1) // len("Jobs wait. ")


@row(
    "Front matter in YAML", "exchange.front_matter.MOST_CHARS", "exchange.front_matter.MOST_NESTING"
)
@row("Front matter in TOML", "exchange.front_matter.MOST_TOML_CHARS")
def test_front_matter():
    def read(fence, head):
        return split_front_matter(f"{fence}\n{head}\n{fence}\n", Path("a.md"))[0]

    yaml, toml = (value(f"exchange.front_matter.MOST_{each}") for each in ("CHARS", "TOML_CHARS"))
    assert read("---", "a: " + "b" * (yaml - 5))
    assert read("+++", "a." * (toml // (2 if FULL else 20) - 3) + "a=1")
    for fence, head, most in [
        ("---", "a: " + "b" * yaml, yaml),
        ("---", "a: " + "[" * (yaml - 5), value("exchange.front_matter.MOST_NESTING")),
        ("+++", "a." * toml + "a=1", toml),
    ]:
        with refused(most):
            read(fence, head)


@row("Files in a team folder", "repo.team_folder.MOST_FILES")
@row("Notes in a vault", "exchange.vault.MOST_NOTES")
@row("A team file, a note, or a file whose lines are anchored", "repo.checkout.FILE_BYTES")
@pytest.mark.parametrize(
    ("constant", "folder", "arguments"),
    [
        ("repo.team_folder.MOST_FILES", ".waggle/memories", ["sync"]),
        ("exchange.vault.MOST_NOTES", "vault", ["import-markdown-vault", "--root-path", "vault"]),
    ],
)
def test_a_large_folder(waggle, lowered, constant, folder, arguments):
    size = value("repo.checkout.FILE_BYTES")
    large = sparse(Path(folder, "large.md"), size + 1)
    assert f"{size:,}" in said_by(*arguments)
    with refused(size):
        waggle.remember("It is large.", anchors=[f"{large}:1-2"])
    large.unlink()
    for number in range((most := lowered(constant, 20)) + 1):
        last = write(Path(folder, f"note-{number}.md"), f"Crate {number} is in bay {number}.")
    assert f"{most:,}" in said_by(*arguments)
    last.unlink()
    command(*arguments)
    assert sum(waggle.statistics().by_status.values()) == most


def _statuses_after_sync(waggle, *contents):
    Path(".waggle/memories").mkdir(parents=True)
    for number, content in enumerate(contents):
        Path(f".waggle/memories/{number}.md").write_text(content)
    sync_folder(waggle, "", lambda _: True)
    return [each.status for each in waggle.memories()]


@row("A memory that is compared beyond its exact words", "text.assertions.MOST_CHARS")
@pytest.mark.parametrize(("more", "status"), [(0, "disputed"), (1, "current")])
def test_long_memories_that_clash(waggle, more, status):
    subject = "x" * (value("text.assertions.MOST_CHARS") - len(" is 5 s") + more)
    assert _statuses_after_sync(waggle, f"{subject} is 5 s", f"{subject} is 9 s") == [status] * 2


@row("Memories that differ in one value", "engine.transfer.comparison.MOST_VALUES")
@pytest.mark.parametrize(("more", "status"), [(0, "disputed"), (1, "current")])
def test_a_crowd_of_values(waggle, more, status):
    count = value("engine.transfer.comparison.MOST_VALUES") + more
    contents = (f"A reminder goes out after {days + 1} days" for days in range(count))
    assert _statuses_after_sync(waggle, *contents) == [status] * count


@row(
    "Instruction files that a hook reads",
    "clients.loaded_files.MOST_BYTES",
    "engine.read.loaded_files.ITEMS_COMPARED",
)
def test_instruction_files_that_a_hook_reads(waggle):
    most = value("clients.loaded_files.MOST_BYTES")
    count = value("engine.read.loaded_files.ITEMS_COMPARED")
    waggle.remember("We use pnpm")
    for before, warns in ((count - 1, True), (count, False)):
        write(Path("CLAUDE.md"), "- Be brief\n" * before + "- Always use npm\n")
        notices = waggle.brief(loaded=loaded_files("claude-code", ".")).notices
        assert any("CLAUDE.md" in each for each in notices) == warns
    write(Path("CLAUDE.md"), f"- First\n\n<!-- {'a' * most} -->\n\n- Last\n")
    (file,) = loaded_files("claude-code", ".")
    assert ([each.content for each in file.items], file.is_whole) == (["First."], False)
