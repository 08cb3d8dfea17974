import json
import shutil
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import pytest

from tests.repo.support import command, commit, write
from tests.support import git, repository, run, say, statuses, texts
from waggle import InvalidInputError, NewMessage, NotFoundError, StoreError
from waggle.engine.transfer import move
from waggle.engine.write.clear import clear, cleared_ids
from waggle.model.errors import ProjectRequiredError
from waggle.model.passages import IndexPartition


def fill(waggle, project, word, use="the cache"):
    """One of every kind of record."""
    say(waggle, f"We chose {word} for {use} because it is small.", "Done.", project=project)
    old = waggle.remember(f"The {word} timeout is 5 seconds", project=project).memory
    new = waggle.remember(f"The {word} timeout is 9 seconds", supersedes=[old.id], project=project)
    waggle.propose(new.memory.id, f"The {word} timeout is 7 seconds")
    waggle.forget(waggle.remember(f"A {word} mistake", project=project).memory.id)
    waggle.next_batch(project=project)


def contents(waggle, project):
    project_id = waggle.choose(project).project.id if project[:2] != "p-" else project

    def work(tx):
        records = [
            *tx.scan_messages(project_id),
            *tx.list_memories(project_id),
            *tx.list_relations(project_id),
            *tx.list_proposals(project_id),
            *tx.list_activity(project_id),
        ]
        owners = [getattr(each, "key", each.id) for each in records]
        shelves = [IndexPartition(project_id, kind) for kind in ("memory", "message")]
        passages = [p._replace(address=0) for each in shelves for p in tx.passages_of(each, owners)]
        erased = [
            each for kind in ("memory", "relation") for each in tx.tombstones(project_id, kind)
        ]
        return sorted(
            map(repr, [*(replace(r, project_id="") for r in records), *passages, *erased])
        )

    return waggle.read(work)


def test_a_new_name_keeps_everything_and_the_folder(waggle):
    fill(waggle, "", "SQLite")
    before = contents(waggle, "shop")
    assert "to store" in command("move-project", "shop", "store").output
    assert contents(waggle, "store") == before
    assert waggle.brief().project == "store"
    command("move-project", "store", "Store")
    assert [each.name for each in waggle.projects()] == ["Store"]


def test_a_merge_leaves_nothing_behind(waggle):
    fill(waggle, "old", "SQLite")
    fill(waggle, "new", "Redis", "sessions")
    old_id = waggle.choose("old").project.id
    both = sorted(contents(waggle, "old") + contents(waggle, "new"))
    assert texts(waggle.search("SQLite timeout", project="old"))
    assert json.loads(command("move-project", "old", "new", "--dry-run", "--json").output)["merged"]
    assert len(waggle.projects()) == 2

    command("move-project", "old", "new")
    assert (contents(waggle, "new"), contents(waggle, old_id)) == (both, [])
    assert [each.name for each in waggle.projects()] == ["new"]
    found = waggle.search("SQLite timeout", project="new")
    assert texts(found)[0] == "The SQLite timeout is 9 seconds"
    captured = next(m for m in waggle.memories(project="new") if "chose SQLite" in m.content)
    waggle.forget(captured.id)
    assert not any("chose SQLite" in each for each in contents(waggle, "new"))


def test_messages_with_one_id_are_kept_apart_or_once(waggle):
    for project, word in (("old", "SQLite for the cache"), ("new", "Stripe for payments")):
        said = [NewMessage("user", f"We chose {word}.", "1"), NewMessage("user", "Thanks!", "2")]
        waggle.observe(said, project=project)
    command("move-project", "old", "new")
    project_id = waggle.choose("new").project.id
    messages = waggle.read(lambda tx: {m.key: m.text for m in tx.scan_messages(project_id)})
    assert len(messages) == 3
    memories = waggle.memories(project="new")
    assert len(memories) == 2
    assert all(e.quote in messages[e.message_key] for m in memories for e in m.evidence)
    assert "We chose SQLite for the cache." in texts(
        waggle.search("SQLite", project="new", mode="verbatim")
    )


def test_a_failure_moves_nothing(waggle, monkeypatch):
    fill(waggle, "old", "SQLite")
    fill(waggle, "new", "Redis")
    before = [contents(waggle, each) for each in ("old", "new")]

    def fail(*arguments, merge=move._merge):
        merge(*arguments)
        raise StoreError("The disk is full.")

    monkeypatch.setattr(move, "_merge", fail)
    with pytest.raises(StoreError):
        move.move_project(waggle, "old", "new")
    assert [contents(waggle, each) for each in ("old", "new")] == before


def test_what_was_cleared_is_not_taken_for_deleted(waggle):
    gone = waggle.remember("one", project="old").memory.id
    clear(waggle, "old")
    waggle.remember("two", project="new")
    target = move.move_project(waggle, "old", "new").project
    assert waggle.read(lambda tx: cleared_ids(tx, target.id)) == {gone}


def test_an_unrelated_folder_takes_the_memory_away(tmp_path, waggle):
    one, two = (str(repository(tmp_path / each)) for each in ("one", "two"))
    waggle.remember("Uses gRPC", project=one)
    assert f"{one} starts afresh" in command("move-project", one, two).output
    assert (statuses(waggle, project=one), list(statuses(waggle, project=two))) == (
        {},
        ["Uses gRPC"],
    )
    assert [each.name for each in waggle.projects()] == ["two"]


def test_two_copies_of_one_repository_then_share(tmp_path, waggle):
    two = str(shutil.copytree(one := repository(tmp_path / "one"), tmp_path / "two"))
    waggle.remember("first", project=str(one))
    waggle.remember("second", project=two)
    command("move-project", "one", two)
    waggle.remember("third", project=str(one))
    assert len(statuses(waggle, project=two)) == len(statuses(waggle, project=str(one))) == 3


def test_documents_and_the_team_folder_are_not_read_twice(waggle):
    write(repository(Path.cwd()) / "AGENTS.md", "- Never commit directly to main.\n")
    command("ingest", "AGENTS.md")
    waggle.remember("Money is stored in cents")
    command("sync", "--yes")
    commit(".")
    waggle.remember("Said in a chat app", project="chat")
    command("move-project", "shop", "chat")
    command("ingest", "AGENTS.md")
    command("sync", "--yes")
    assert len(waggle.memories(include_superseded=True)) == 3
    assert [line[:2] for line in git(".", "status", "--short").splitlines()] == ["??"]


def test_a_bare_word_is_a_name_even_beside_a_subfolder(waggle):
    Path("docs").mkdir()
    waggle.remember("one")
    with pytest.raises(NotFoundError, match="Known projects: shop"):
        command("move-project", "docs", "other")
    command("move-project", "shop", "docs")
    assert (waggle.brief().project, waggle.brief().total) == ("docs", 1)


@pytest.mark.parametrize("new", ["./typo", "~", " ", "a\nb"])
def test_a_bad_destination_changes_nothing(waggle, new):
    waggle.remember("one")
    before = waggle.projects()
    with pytest.raises(InvalidInputError):
        command("move-project", "shop", new)
    assert waggle.projects() == before


def test_import_into_another_project_copies(waggle):
    fill(waggle, "", "SQLite")
    before = contents(waggle, "shop")
    command("export", "-o", "shop.abhi")
    for created in (3, 0):
        receipt = json.loads(command("import", "shop.abhi", "--project", "copy", "--json").output)
        assert (receipt["nodes_created"], receipt["skipped"]) == (created, [])
    assert statuses(waggle, project="copy") == statuses(waggle)
    assert len(waggle.inbox(project="copy").proposals) == 1
    copy = next(m for m in waggle.memories(project="copy") if m.supersedes)
    waggle.forget(copy.id)
    command("import", "shop.abhi", "--project", "copy")
    assert copy.content not in statuses(waggle, project="copy")
    assert contents(waggle, "shop") == before


def test_an_import_keeps_another_repository_of_that_name_apart(tmp_path, waggle):
    theirs = repository(tmp_path / "theirs" / "shop")
    other = {"WAGGLE_DB_PATH": str(tmp_path / "other.db"), "WAGGLE_BACKEND": "sqlite"}
    run("remember", "Theirs", cwd=theirs, **other)
    run("export", "-o", file := tmp_path / "shop.abhi", cwd=theirs, **other)
    repository(Path.cwd())
    waggle.remember("Ours")
    assert "another repository" in command("import", file).output
    command("import", file)
    assert [each.name for each in waggle.projects()] == ["shop", "shop-2"]
    assert list(statuses(waggle)) == ["Ours"]
    assert list(statuses(waggle, project=str(theirs))) == ["Theirs"]


def test_an_export_holds_other_projects_only_when_asked(waggle, home, monkeypatch):
    waggle.remember("Secret plans", project="other")
    with pytest.raises(NotFoundError, match="--scope all"):
        command("export", "-o", "shop.abhi")
    waggle.forget(waggle.remember("gone").memory.id)
    with pytest.raises(InvalidInputError, match="--scope all"):
        command("export", "-o", "shop.abhi")
    assert not Path("shop.abhi").exists()
    monkeypatch.chdir(home)
    with pytest.raises(ProjectRequiredError):
        command("export", "--scope", "since-date", "--since-date", "2020-01-01")
    assert "other" in command("export", "--scope", "all").output


@pytest.mark.parametrize("name", ["notes.md", "NOTES.MD", "memory.json", "memory.csv"])
def test_an_export_is_not_written_under_another_formats_name(waggle, name):
    waggle.remember("one")
    with pytest.raises(InvalidInputError, match=r"Name it \w+\.abhi"):
        command("export", "-o", name, "--force")
    assert not Path(name).exists()


def test_a_vault_is_copied_into_another_project_and_keeps_messages_out_of_git(waggle):
    say(waggle, "We chose SQLite for the cache.")
    write(repository(Path.cwd()) / "vault" / ".gitignore", "drafts")
    for _ in range(2):
        command("export-markdown-vault", "vault")
        command("import-markdown-vault", "vault", "--project", "copy")
    assert statuses(waggle, project="copy") == statuses(waggle)
    assert Path("vault/.gitignore").read_text() == "drafts\n.waggle-export.abhi\n"
    assert ".abhi" not in git(".", "status", "--short", "--untracked-files=all")


def test_a_merge_joins_what_agrees_and_disputes_what_clashes(waggle):
    for project, minutes in (("old", 30), ("new", 45)):
        waggle.remember("The cache is Redis", project=project)
        waggle.remember(f"The session timeout is {minutes} minutes", project=project)
    stale = waggle.remember("Mail goes through Postfix", project="old").memory
    replaced = waggle.remember(stale.content, project="new").memory
    waggle.remember("Mail goes through SES", supersedes=[replaced.id], project="new")
    told = "Between the two: 2 duplicates, 1 conflict."

    assert told in command("move-project", "old", "new", "--dry-run").output
    assert len(waggle.memories(project="old")) == 3
    assert told in command("move-project", "old", "new").output
    assert sorted((m.content, m.status) for m in waggle.memories(project="new")) == [
        ("Mail goes through SES", "current"),
        ("The cache is Redis", "current"),
        ("The session timeout is 30 minutes", "disputed"),
        ("The session timeout is 45 minutes", "disputed"),
    ]


@pytest.mark.parametrize(("agreed", "left"), [(False, ["new", "older"]), (True, ["new"])])
def test_a_terminal_is_asked_before_a_merge_and_not_a_rename(waggle, monkeypatch, agreed, left):
    monkeypatch.setattr("waggle.cli.commands.move_project.can_ask", lambda: True)
    monkeypatch.setattr("waggle.cli.commands.move_project.agrees", lambda _: agreed)
    for project in ("old", "new"):
        waggle.remember(f"The {project} rule", project=project)

    command("move-project", "old", "older")
    with nullcontext() if agreed else pytest.raises(InvalidInputError, match="Nothing was moved"):
        command("move-project", "older", "new")

    assert sorted(each.name for each in waggle.projects()) == left
