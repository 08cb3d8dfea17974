"""A mangled file gives a clear error or a result that can be carried on, and never half of one."""

import json
import random
import shutil
import sqlite3
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from tests.exchange.support import (
    SAMPLES,
    contents,
    entries,
    exported,
    fill,
    foreign,
    node,
    open_at,
    zipped,
)
from tests.repo.support import write
from waggle.engine.transfer.exporter import Selection
from waggle.engine.transfer.import_plan import Policy
from waggle.exchange import compare, json_lines
from waggle.exchange.archive import import_bytes, read_archive
from waggle.exchange.documents.ingest import ingest_documents
from waggle.exchange.front_matter import split_front_matter
from waggle.exchange.operations import import_file
from waggle.exchange.team_folder import sync_folder
from waggle.exchange.vault import export_vault, import_vault
from waggle.model.errors import InvalidInputError, TooLargeError

pytestmark = pytest.mark.sqlite

ROUNDS = 60
PIECES = [
    *"\n :-#|[]{}*&!'\"`<>⟦→⟧\t\r\0\x1b\x85\u2028²٣。",
    *("\n---\n", "\n+++\n", "\n\n", "\n- ", "\n  - ", "\n## ", "\n|a|b|\n|-|-|\n", "~~", "<!--"),
    *("\nid: ", "\nended: 2026-01-01", "\ndeleted: yes", "\nanchors: {a: b}", "\n? [a]\n: b"),
    *('"\\ud800"', '"\\UFFFFFFFF"', "!!python/object:x ", "9" * 5000, "0000-00-00", "31/31/31"),
    *("Superseded by ", "supersedes ADR 1", "ADR 2 を置き換える", "[a](//[b)", "[](%00.md)"),
]
VALUES = [
    *(None, True, -1, 2**70, 1e308, "", " ", "\0", "a\nb", "x" * 600, "m", [], [[]], ["a"], {}),
    *({"a": None}, "9999-12-31", "1900-01-01T00:00+23:59", "updates", "contradicts", "superseded"),
]
RECORD = (
    "---\nstatus: accepted\ndate: 2024-03-05\n---\n# 2. Queue\n\n* Supersedes: [One](0001.md)\n\n"
    "## Context\n\nOrders pile up.\n\n## Decision\n\nNever drop them:\n\n- Use a queue\n"
)


def mangled(chance, text):
    for _ in range(chance.randint(1, 3)):
        at = chance.randrange(len(text) + 1)
        text = text[:at] + chance.choice(PIECES) + text[at + chance.choice([0, 0, 1, 20]) :]
    return text


def with_another_value(chance, value, ids):
    """One value, at any depth, is replaced."""
    if not isinstance(value, dict | list) or not value or chance.random() < 0.1:
        return chance.choice([*VALUES, *ids])
    key = chance.choice(list(value) if isinstance(value, dict) else range(len(value)))
    key = next((k for k in ("metadata", "waggle") if k in value and chance.random() < 0.5), key)
    value[key] = with_another_value(chance, value[key], ids)
    return value


@contextmanager
def all_or_nothing(waggle, outcomes):
    before = contents(waggle)
    try:
        yield
    except InvalidInputError:
        outcomes.add("refused")
        assert contents(waggle) == before
    else:
        outcomes.add("read")
        read_archive(exported(waggle))


def test_documents(waggle):
    chance, skipped = random.Random(1), 0
    for number in range(ROUNDS):
        paths = [Path(f"adr{number}", name) for name in ("0001.md", "0002.md", "AGENTS.md")]
        for path in paths:
            write(path, mangled(chance, RECORD))
        skipped += len(ingest_documents(waggle, paths, f"p{number}").skipped)
        assert ingest_documents(waggle, paths, f"p{number}").memories == 0
    assert 0 < skipped < 2 * ROUNDS


def test_the_team_folder(waggle, tmp_path):
    fill(waggle)
    sync_folder(waggle, "", lambda _: True)
    files = sorted(each.read_text(encoding="utf-8") for each in Path(".waggle").rglob("m-*.md"))
    chance, problems = random.Random(2), 0
    for number in range(ROUNDS // 3):
        folder = tmp_path / f"clone{number}"
        for at, text in enumerate(files):
            write(folder / f".waggle/memories/{at}.md", mangled(chance, text))
        with open_at(folder / "store.db") as clone:
            problems += len(sync_folder(clone, str(folder), lambda _: True).problems)
            again = sync_folder(clone, str(folder), lambda _: True)
            assert not (again.outgoing or again.added or again.updated)
            read_archive(exported(clone))
    assert 0 < problems < len(files) * (ROUNDS // 3)


def test_the_vault(waggle):
    fill(waggle)
    export_vault(waggle, root := Path("vault"), Selection())
    notes = {path: path.read_text(encoding="utf-8") for path in sorted(root.glob("*/*.md"))}
    chance, outcomes = random.Random(3), set()
    for _ in range(ROUNDS):
        path = chance.choice(list(notes))
        write(path, mangled(chance, notes[path]))
        with all_or_nothing(waggle, outcomes):
            import_vault(waggle, root, "", Policy())
        write(path, notes[path])
    assert outcomes == {"read", "refused"}


def test_the_records_of_an_abhi_file(waggle, tmp_path):
    fill(waggle)
    whole, ids = exported(waggle), [each.id for each in waggle.memories()]
    members = entries(whole) | {"manifest.json": b'{"schema_version":"2.0.0"}'}
    chance, outcomes, base = random.Random(4), set(), read_archive(whole).bundle
    for number in range(2 * ROUNDS):
        name = chance.choice(["nodes.jsonl", "nodes.jsonl", "edges.jsonl", "transcripts.jsonl"])
        records = [json.loads(line) for line in members[name].splitlines()]
        at = chance.randrange(len(records))
        records[at] = with_another_value(chance, records[at], ids)
        data = zipped(members | {name: "\n".join(map(json.dumps, records))})
        with open_at(tmp_path / f"{number}.db") as other, all_or_nothing(other, outcomes):
            import_bytes(other, data)
            import_bytes(other, whole, Policy(strategy=chance.choice(["overwrite", "branch"])))
            compare.merge(base, read_archive(data).bundle, base, "last_write_wins")
    assert outcomes == {"read", "refused"}


def test_the_originals_database(waggle):
    chance, outcomes = random.Random(5), set()
    for _ in range(ROUNDS // 2):
        path = shutil.copyfile(SAMPLES / "original-waggle.db", Path("old.db"))
        with closing(sqlite3.connect(path)) as connection, connection:
            table = chance.choice(["nodes", "edges", "transcript_records"])
            column = chance.choice(connection.execute(f"PRAGMA table_info({table})").fetchall())[1]
            value = chance.choice([None, 7, b"\xff", "", "[", "NaN", '{"a": NaN}', "[[1]]"])
            connection.execute(
                f"UPDATE OR IGNORE {table} SET {column} = ? WHERE rowid = 1", [value]
            )
        with all_or_nothing(waggle, outcomes):
            import_file(waggle, path, Policy())
    assert outcomes == {"read", "refused"}


@pytest.mark.parametrize(
    ("head", "cause"),
    [
        ("---\na: " + "[" * 5000 + "\n---", "nested more than"),
        ("---\na: &a [x]\nb: [*a, *a]\n---", r"starts with \* in line 3"),
        ("---\na: " + "x" * 300_000 + "\n---", "over the limit"),
        ("+++\n" + "a." * 20_000 + "a = 1\n+++", "over the limit"),
        ("\n---\na: b\nreason: It said: no\n---", "in line 4"),
    ],
    ids=range(5),
)
def test_front_matter_that_is_refused(head, cause):
    with pytest.raises(InvalidInputError, match=cause):
        split_front_matter(f"{head}\nText", Path("a.md"))


@pytest.mark.parametrize(
    "text", ["x" * 1_000_001, "\n" * 20_001, "- Never a\n" * 2001], ids=range(3)
)
def test_a_document_past_a_limit_is_named(waggle, text):
    write("AGENTS.md", text)
    (why,) = ingest_documents(waggle, [Path("AGENTS.md")]).skipped.values()
    assert "AGENTS.md is over the limit" in why


def test_a_record_of_countless_values_is_refused_and_a_text_of_commas_is_not(waggle):
    crowd = json.dumps(node("a", metadata={"a": [{}] * json_lines.MOST_TOKENS}))
    with pytest.raises(TooLargeError, match="JSON tokens"):
        read_archive(zipped({"manifest.json": '{"schema_version":"2"}', "nodes.jsonl": crowd}))
    text = '",[' * 300_000
    assert read_archive(foreign([node("a", text)])).bundle.memories[0].content == text


def test_a_caller_may_lower_what_a_file_expands_to(waggle):
    with pytest.raises(TooLargeError, match="expands"):
        import_bytes(waggle, foreign([node("a", "x" * 5000)]), most_expanded=4000)
