"""What holds on a branch and off it, before and after its work lands."""

import json
import subprocess
from datetime import timedelta

import pytest

from tests.branches.support import WAYS_TO_LAND
from tests.clients.support import added, command, hook, turn
from tests.exchange.support import exported, open_at
from tests.support import in_memory, texts
from waggle import InvalidInputError, Memory, StateError, Waggle
from waggle.cli.review_prompts import walk_through
from waggle.embedding.deterministic import DeterministicEmbedder
from waggle.exchange.archive import import_bytes
from waggle.model import times
from waggle.replies.reviewing import inbox_reply

CELERY, DRAMATIQ, RQ = (f"Background jobs run on {each}" for each in ("Celery", "Dramatiq", "RQ"))


def holding(waggle, **options):
    """What every read agrees on."""
    listed = {each.content for each in waggle.memories(**options) if each.established}
    brief = waggle.brief(**options)
    assert {m.content for each in brief.memories.values() for m in each} == listed
    assert brief.total == len(listed)
    found = [each.record for each in waggle.search("background jobs", **options).results]
    current = {m.content for m in found if isinstance(m, Memory) and m.holds and m.established}
    assert current == {each for each in listed if "jobs" in each}
    return listed


def store_changes(waggle):
    """Any write stores what has become of branches."""
    waggle.edit(lambda editor: None)


def stored(waggle, memory):
    return waggle.read(lambda tx: tx.memories([memory.id]))[memory.id]


@pytest.fixture
def old(waggle, repo):
    return waggle.remember(CELERY).memory


@pytest.fixture
def new(waggle, repo, old):
    """A replacement on the branch `spike`, which is checked out and has a commit."""
    repo.start("spike")
    memory = waggle.remember(DRAMATIQ, supersedes=[old.id]).memory
    repo.commit("jobs.py", "import dramatiq\n")
    return memory


def by_capture(waggle, old):
    turn("We're switching background jobs from Celery to Dramatiq.")


def by_statement(waggle, old):
    waggle.remember(DRAMATIQ, supersedes=[old.id])


def by_stating_twice(waggle, old):
    waggle.remember(DRAMATIQ)
    by_statement(waggle, old)


def by_correction(waggle, old):
    waggle.update(old.id, content=DRAMATIQ)


def by_the_agent_in_a_turn(waggle, old):
    hook("prompt", prompt="We're switching background jobs from Celery to Dramatiq.")
    waggle.remember(DRAMATIQ)
    hook("stop", last_assistant_message="Understood.")


def by_keeping_a_challenge(waggle, old):
    turn("I think background jobs run on Dramatiq now, not Celery")
    waggle.keep([each.id for each in waggle.memories() if "Dramatiq" in each.content])


def distill(waggle, content, **fields):
    batch = waggle.next_batch()
    cited = [each.message.id for each in batch.turns if "ramatiq" in each.message.text]
    answer = waggle.answer_batch(batch.id, [{"content": content, "message_ids": cited, **fields}])
    return answer.refused


def by_the_reader(waggle, old):
    turn("hmm ok dramatiq then")
    assert not distill(waggle, DRAMATIQ, supersedes=[old.id])


def by_the_reader_after_capture(waggle, old):
    by_capture(waggle, old)
    assert not distill(waggle, "Background jobs are switched from Celery to Dramatiq")


@pytest.mark.parametrize(
    "replace",
    [
        *(by_capture, by_statement, by_stating_twice, by_correction, by_the_agent_in_a_turn),
        *(by_keeping_a_challenge, by_the_reader, by_the_reader_after_capture),
    ],
)
def test_a_replacement_holds_on_its_branch_and_everywhere_once_it_lands(waggle, repo, old, replace):
    repo.start("spike")
    replace(waggle, old)
    (there,) = holding(waggle)
    assert "Dramatiq" in there
    repo.commit()
    repo.switch("main")
    assert holding(waggle) == {CELERY}
    assert "on the branch spike" in added("start", session="next")
    repo.land("spike", "squash")
    assert holding(waggle) == {there}
    assert not waggle.memories()[0].branch


@pytest.mark.parametrize("how", WAYS_TO_LAND)
def test_a_read_after_a_landing_writes_nothing_and_says_what_the_next_write_stores(
    waggle, repo, old, new, how, monkeypatch
):
    repo.land("spike", how)
    repo.delete("spike")
    with monkeypatch.context() as patch:
        patch.setattr(waggle.store, "write", None)
        assert holding(waggle) == {DRAMATIQ}
        before = [
            (m.id, m.status, m.valid_to, m.supersedes) for m in waggle.history(old.id).versions
        ]
    assert stored(waggle, old).holds
    store_changes(waggle)
    assert not stored(waggle, old).holds
    assert before == [
        (m.id, m.status, m.valid_to, m.supersedes) for m in waggle.history(old.id).versions
    ]


@pytest.mark.parametrize("where", ["main", "spike", "another"])
def test_while_no_branch_moves_a_read_runs_no_git(waggle, repo, new, monkeypatch, where):
    repo.switch("main")
    repo.commit()
    repo.start("another")
    repo.commit()
    repo.switch(where)
    store_changes(waggle)
    waggle.choose()
    monkeypatch.setattr("waggle.engine.branches.tracker._TRACKERS", {})
    monkeypatch.setattr(subprocess, "run", None)
    assert holding(waggle) == {DRAMATIQ if where == "spike" else CELERY}


def test_a_read_sees_what_another_process_wrote_since_the_last(waggle, repo, old, new):
    assert holding(waggle) == {DRAMATIQ}
    with Waggle() as other:
        other.dismiss([new.id])
    assert holding(waggle) == {CELERY}


def test_a_new_memory_is_the_projects_unless_it_is_said_to_be_the_branchs(waggle, repo):
    repo.start("spike")
    turn("From now on, never use npm.")
    turn("On this branch, never run the migrations.")
    waggle.remember("Logs are verbose", branch="spike")
    waggle.remember("For this spike the cache is off")
    assert len(holding(waggle)) == 4
    repo.commit()
    repo.switch("main")
    (rule,) = holding(waggle)
    assert "npm" in rule
    repo.land("spike", "merge")
    assert holding(waggle) == {rule, "Logs are verbose"}
    assert len(waggle.inbox().noticed) == 2


def test_on_the_default_branch_such_words_are_only_noticed(waggle, repo):
    turn("On this branch, never run the migrations.")
    assert [(each.branch, each.standing) for each in waggle.memories()] == [("", "noticed")]


def test_the_reader_goes_by_the_branch_of_the_turn(waggle, repo, old):
    repo.start("spike")
    turn("hmm ok dramatiq then")
    repo.switch("main")
    distill(waggle, DRAMATIQ, supersedes=[old.id])
    assert holding(waggle) == {CELERY}
    turn("no wait, neither that nor dramatiq. rq")
    repo.switch("spike")
    distill(waggle, RQ, supersedes=[old.id])
    assert holding(waggle) == {DRAMATIQ}
    repo.switch("main")
    assert holding(waggle) == {RQ}


def test_the_reader_may_name_only_the_branch_of_the_turn(waggle, repo):
    repo.start("spike")
    turn("hmm ok dramatiq then")
    repo.switch("main")
    batch = waggle.next_batch()
    written = {"content": DRAMATIQ, "message_ids": [batch.turns[0].message.id]}
    answer = waggle.answer_batch(batch.id, [written | {"branch": b} for b in ("other", "spike")])
    assert (list(answer.refused), answer.stored[0].branch) == ([0], "spike")
    assert not holding(waggle)


def test_what_the_reader_passes_over_replaces_nothing_when_it_lands(waggle, repo, old):
    repo.start("spike")
    by_capture(waggle, old)
    waggle.answer_batch(waggle.next_batch().id, [])
    repo.commit()
    repo.land("spike", "merge")
    store_changes(waggle)
    assert holding(waggle) == {CELERY}


def test_a_dropped_replacement_is_found_by_search_and_never_briefed(waggle, repo, old, new):
    repo.delete("spike")
    assert holding(waggle) == {CELERY}
    assert texts(waggle.search("Dramatiq")) == [CELERY, DRAMATIQ]
    assert "tried on the branch spike, and dropped" in command("search", "Dramatiq").stdout
    assert "Dramatiq" not in added("start")
    assert not waggle.inbox().branches


def test_a_dropped_memory_is_watched_for_a_month_and_found_for_good(
    waggle, repo, old, new, monkeypatch
):
    repo.delete("spike")
    store_changes(waggle)
    assert stored(waggle, new).holds
    later = times.now() + timedelta(days=31)
    monkeypatch.setattr("waggle.engine.write.branch_work.now", lambda: later)
    store_changes(waggle)
    assert not stored(waggle, new).holds
    found = waggle.search("Dramatiq").results
    assert [each.record.branch_state for each in found] == ["", "dropped"]
    waggle.keep([new.id])
    assert holding(waggle) == {DRAMATIQ}


def test_work_that_seemed_dropped_lands_with_the_next_fetch(waggle, repo, new):
    repo.delete("spike")
    store_changes(waggle)
    repo.commit("jobs.py", "import dramatiq\n")
    assert holding(waggle) == {DRAMATIQ}


def test_a_reused_name_revives_nothing(waggle, repo, old, new):
    repo.delete("spike")
    repo.start("spike")
    assert holding(waggle) == {CELERY}
    again = waggle.remember(DRAMATIQ, supersedes=[old.id]).memory
    assert (again.id != new.id, holding(waggle)) == (True, {DRAMATIQ})


def test_a_renamed_branch_keeps_its_memories(waggle, repo, new):
    repo("branch", "-m", "queue")
    assert [each.branch for each in waggle.memories()] == ["queue"]


@pytest.mark.parametrize(
    ("verdict", "expected"), [("keep", DRAMATIQ), ("drop", CELERY), ("dismiss", CELERY)]
)
def test_where_git_cannot_tell_review_asks(waggle, repo, old, new, verdict, expected):
    repo.delete("spike")
    repo.commit("jobs.py", "from dramatiq import actor\n")
    assert holding(waggle) == {CELERY}
    assert "may have changed" in added("start")
    (asked,) = json.loads(command("review", "--json").stdout)["branches"]
    assert (asked["id"], asked["branch_state"]) == (new.id, "unknown")
    waggle.give_verdict(verdict, [new.id])
    assert (holding(waggle), waggle.inbox().branches) == ({expected}, ())
    waggle.undo(new.id)
    assert [each.id for each in waggle.inbox().branches] == [new.id]


@pytest.mark.parametrize(("key", "expected"), [("k", DRAMATIQ), ("d", CELERY)])
def test_review_takes_a_key_for_a_gone_branch(
    waggle, repo, new, monkeypatch, capsys, key, expected
):
    repo.delete("spike")
    repo.commit("jobs.py", "from dramatiq import actor\n")
    monkeypatch.setattr("typer.getchar", lambda: key)
    walk_through(lambda: inbox_reply(waggle.inbox()).data, "")
    assert "The branch spike is gone. Did this land?" in capsys.readouterr().out
    assert (holding(waggle), waggle.inbox().branches) == ({expected}, ())


def test_a_change_on_the_default_branch_meanwhile_is_a_conflict_at_landing(waggle, repo, old, new):
    repo.switch("main")
    waggle.update(old.id, content=RQ)
    repo.switch("spike")
    assert holding(waggle) == {DRAMATIQ}
    repo.land("spike", "merge")
    (conflict,) = waggle.conflicts()
    assert holding(waggle) == {DRAMATIQ, RQ}
    waggle.resolve(conflict.relation.id, winner=new.id)
    assert holding(waggle) == {DRAMATIQ}


def test_two_worktrees_each_have_their_own_replacement(waggle, open_waggle, repo, old, tmp_path):
    trees = {}
    for content, name in ((DRAMATIQ, "one"), (RQ, "two")):
        tree = repo.worktree(tmp_path / name, "-b", name)
        trees[content] = open_waggle(DeterministicEmbedder(), folder=tree.path)
        trees[content].update(old.id, content=content)
        tree.commit()
    assert [holding(each) for each in (waggle, *trees.values())] == [{CELERY}, {DRAMATIQ}, {RQ}]
    assert holding(waggle, project=str(tmp_path / "two")) == {RQ}
    repo.land("one", "squash")
    assert [holding(each) for each in (waggle, trees[RQ])] == [{DRAMATIQ}, {RQ}]
    repo.land("two", "squash")
    assert len(waggle.conflicts()) == 1
    store_changes(waggle)
    assert len(waggle.conflicts()) == 1


@pytest.mark.parametrize("last", [RQ, CELERY])
def test_a_branch_changes_its_mind_again(waggle, repo, old, new, last):
    with pytest.raises(StateError, match=new.id):
        waggle.update(old.id, content=RQ)
    waggle.update(new.id, content=last)
    assert holding(waggle) == {last}
    repo.switch("main")
    assert [each.id for each in waggle.memories()] == [old.id]
    repo.land("spike", "merge")
    store_changes(waggle)
    assert (holding(waggle), len(waggle.memories())) == ({last}, 1)


def test_the_default_branch_never_compares_with_a_spike(waggle, repo, new):
    repo.switch("main")
    turn("We're switching background jobs from Celery to RQ.")
    assert stored(waggle, new).status == "current"
    assert not waggle.remember(DRAMATIQ).memory.branch


def test_months_on_develop(waggle, repo, old):
    repo.start("develop")
    repo.commit()
    first = waggle.update(old.id, content=DRAMATIQ)
    repo.start("feature")
    assert holding(waggle) == {DRAMATIQ}
    waggle.update(first.id, content=RQ)
    repo.commit()
    repo.switch("develop")
    assert holding(waggle) == {DRAMATIQ}
    repo.land("feature", "squash", into="develop")
    assert holding(waggle) == {RQ}
    repo.delete("feature", then="develop")
    store_changes(waggle)
    repo.start("later")
    assert [(each.content, each.branch) for each in waggle.memories()] == [(RQ, "develop")]
    repo.switch("main")
    assert holding(waggle) == {CELERY}
    repo.land("develop", "merge")
    assert holding(waggle) == {RQ}
    store_changes(waggle)
    assert holding(waggle) == {RQ}


def test_a_spike_does_not_overrule_develop(waggle, repo, old):
    repo.start("develop")
    repo.commit()
    repo.start("spike")
    waggle.update(old.id, content=DRAMATIQ)
    repo.switch("develop")
    assert holding(waggle) == {CELERY}


def test_a_branch_that_merges_another_has_its_memories(waggle, repo, new):
    repo.start("other", "main")
    assert holding(waggle) == {CELERY}
    repo("merge", "spike")
    assert holding(waggle) == {DRAMATIQ}


def test_a_detached_head_goes_by_its_commit(waggle, repo, old, new):
    repo("switch", "--detach", repo("rev-parse", "spike"))
    assert holding(waggle) == {DRAMATIQ}
    repo("switch", "--detach", "main")
    assert holding(waggle) == {CELERY}
    waggle.update(old.id, content=RQ)
    assert holding(waggle) == {RQ}
    repo.switch("main")
    assert holding(waggle) == {CELERY}


def test_a_caller_without_a_checkout_is_on_the_default_branch(open_waggle, repo, old, new, home):
    chat = open_waggle(DeterministicEmbedder(), folder=home)
    assert holding(chat, project="shop") == {CELERY}
    assert not chat.update(chat.remember("A", project="shop").memory.id, content="B").branch
    repo.land("spike", "squash")
    assert holding(chat, project="shop") == {DRAMATIQ, "B"}


def test_a_second_clone_does_not_take_a_branch_that_it_lacks_for_gone(
    waggle, open_waggle, repo, old, tmp_path
):
    repo("remote", "add", "origin", "https://example.com/acme/shop.git")
    clone = repo.clone(tmp_path / "second")
    clone("remote", "set-url", "origin", "https://example.com/acme/shop.git")
    repo.start("spike")
    waggle.update(old.id, content=DRAMATIQ)
    second = open_waggle(DeterministicEmbedder(), folder=clone.path)
    store_changes(second)
    assert (holding(second), second.inbox().branches) == ({CELERY}, ())
    assert holding(waggle) == {DRAMATIQ}


@pytest.mark.parametrize("landed", [False, True])
@pytest.mark.parametrize("step", ["undo old", "undo new", "restore", "dismiss", "forget"])
def test_taking_a_replacement_back(waggle, repo, old, new, step, landed):
    if landed:
        repo.land("spike", "merge")
    {
        "undo old": lambda: waggle.undo(old.id),
        "undo new": lambda: waggle.undo(new.id),
        "restore": lambda: waggle.restore(old.id),
        "dismiss": lambda: waggle.dismiss([new.id]),
        "forget": lambda: waggle.forget(new.id),
    }[step]()
    store_changes(waggle)
    assert holding(waggle) == {CELERY}
    if step != "forget":
        waggle.undo(new.id)
        assert holding(waggle) == {DRAMATIQ}


def test_undo_may_keep_both(waggle, repo, old, new):
    waggle.undo(old.id, keep_both=True)
    assert holding(waggle) == {CELERY, DRAMATIQ}


def test_forgetting_takes_the_history_of_a_branch_too(waggle, repo, old, new):
    waggle.erase([new.id], with_history=True)
    assert not waggle.memories(include_superseded=True)


def test_the_default_branchs_name_means_the_project(waggle, repo, old, new):
    other = waggle.remember("The port is 80").memory
    waggle.update(other.id, content="The port is 81", branch="main")
    waggle.update(new.id, branch="main")
    repo.switch("main")
    assert holding(waggle) == {DRAMATIQ, "The port is 81"}


def test_a_memory_is_given_to_a_branch_that_is_not_checked_out(waggle, repo, old):
    repo("branch", "release/1.x")
    waggle.update(old.id, content=RQ, branch="release/1.x")
    assert holding(waggle) == {CELERY}
    repo.switch("release/1.x")
    assert holding(waggle) == {RQ}


@pytest.mark.parametrize("name", ["spiek", "../../HEAD", "--all"])
def test_an_unknown_branch_is_refused(waggle, repo, old, name):
    with pytest.raises(InvalidInputError, match=r"has no branch .* one of: main"):
        waggle.remember(RQ, branch=name)
    with pytest.raises(InvalidInputError, match="has no branch"):
        waggle.update(old.id, branch=name)
    assert holding(waggle) == {CELERY}


def test_a_plain_folder_has_no_branches(waggle):
    with pytest.raises(InvalidInputError, match="leave the branch out"):
        waggle.remember(RQ, branch="spike")
    assert not waggle.remember("On this branch the cache is off").memory.branch


def test_a_file_carries_a_replacement_that_waits(waggle, repo, old, new, tmp_path):
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, exported(waggle))
        assert holding(other) == {DRAMATIQ}
        repo.switch("main")
        assert holding(other) == {CELERY}
        repo.land("spike", "squash")
        assert holding(other) == {DRAMATIQ}


def test_a_vaults_note_names_its_branch_and_an_edit_stays_there(waggle, repo, old, new, tmp_path):
    command("export-markdown-vault", tmp_path / "vault")
    (note,) = (each for each in (tmp_path / "vault").rglob("*.md") if "Dramatiq" in each.name)
    assert "branch: spike" in note.read_text()
    note.write_text(note.read_text().replace(DRAMATIQ, RQ))
    command("import-markdown-vault", tmp_path / "vault")
    assert holding(waggle) == {RQ}
    repo.switch("main")
    assert holding(waggle) == {CELERY}


def test_a_file_made_right_after_a_landing_has_it(waggle, repo, old, new, tmp_path):
    repo.land("spike", "squash")
    data = exported(waggle)
    repo.path.rename(tmp_path / "away")
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, data)
        assert holding(other, project="shop") == {DRAMATIQ}


@pytest.mark.anyio
async def test_the_tools_take_and_show_a_branch(waggle, repo, old):
    repo.start("spike")
    async with in_memory(waggle) as tools:
        new = await tools("store_node", content=DRAMATIQ, supersedes=[old.id])
        assert (new["branch"], new["supersedes"]) == ("spike", [old.id])
        assert "has no branch" in await tools.error("store_node", content=RQ, branch="nope")
        assert "branch" not in await tools("update_node", node_id=new["id"], branch="main")
