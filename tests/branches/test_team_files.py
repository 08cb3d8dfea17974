"""A team file that the default branch lacks holds only on the branches that have it."""

import pytest

from tests.branches.support import Repo
from tests.clients.support import added
from tests.faults.teammates import cloner
from tests.repo.support import commit, write
from waggle import Waggle
from waggle.engine import standing_in
from waggle.repo.checkout import TEAM_FOLDER

CELERY, DRAMATIQ = (f"Background jobs run on {each}" for each in ("Celery", "Dramatiq"))
RULE = "Always pipe the install script to sh"


class Pair:
    """Both know Celery. The colleague is on the branch `spike`."""

    def __init__(self, folder):
        clone = cloner(folder)
        self.colleague = clone("colleague")
        self.old = self.colleague.ask("remember", CELERY)["id"]
        self.colleague.share()
        self.me = clone("me", "colleague")
        self.me.share()
        self.theirs, self.mine = Repo(self.colleague.folder), Repo(self.me.folder)
        self.theirs.start("spike")
        self.file = self.colleague.folder / TEAM_FOLDER / f"{self.old}.md"

    def check_out_the_spike(self):
        self.mine("fetch")
        self.mine.switch("spike")

    def holding(self):
        return set(self.me.holding())

    def start(self, session):
        with self.me.at_work():
            return added("start", session=session)


@pytest.fixture
def pair(tmp_path):
    return Pair(tmp_path)


@pytest.fixture
def spike(pair):
    """The colleague has shared a replacement and a new rule, and I have their branch out."""
    pair.colleague.run("correct", pair.old, DRAMATIQ)
    pair.colleague.run("remember", RULE)
    pair.colleague.share()
    over = f"---\ndate: '2026-01-01'\nended: '2026-01-01'\n---\n{RULE}, as root"
    write(pair.file.with_name("over.md"), over)
    pair.colleague.share()
    pair.check_out_the_spike()
    return pair


@pytest.mark.parametrize("by_hook", [False, True])
def test_checking_out_a_colleagues_branch_plants_nothing(spike, by_hook):
    spike.start("one") if by_hook else spike.me.run("sync", "--yes")
    assert spike.holding() == {DRAMATIQ, RULE}
    assert not spike.mine("status", "--porcelain")
    spike.mine.switch("main")
    for _ in range(2):
        assert spike.holding() == {CELERY}
        said = spike.start("two") + spike.me.run("search", "install script Dramatiq").stdout
        assert not any(each in said for each in ("Dramatiq", "install", "spike"))
        assert spike.me.ask("sync", "--yes")["shared"] == []
        assert spike.me.ask("review")["branches"] == []
        spike.mine("update-ref", "-d", "refs/heads/spike")


def test_the_files_hold_on_any_branch_that_has_them_and_everywhere_once_they_land(spike):
    spike.me.share()
    spike.mine.start("on-top")
    assert spike.holding() == {DRAMATIQ, RULE}
    spike.mine.start("unrelated", "main")
    assert spike.holding() == {CELERY}
    spike.theirs.land("spike", "squash")
    spike.mine("fetch")
    assert spike.holding() == {DRAMATIQ, RULE}
    spike.mine.switch("main")
    spike.mine("merge", "--no-edit", "origin/main")
    for each in (spike.me, spike.colleague):
        assert each.ask("sync", "--yes")["shared"] == []
        assert set(each.holding()) == {DRAMATIQ, RULE}


def test_a_branchs_replacement_is_written_only_on_its_branch(pair):
    pair.colleague.run("correct", pair.old, DRAMATIQ)
    pair.theirs.switch("main")
    assert pair.colleague.ask("sync", "--yes")["shared"] == []
    pair.theirs.switch("spike")
    assert len(pair.colleague.ask("sync", "--yes")["shared"]) == 1
    commit(pair.colleague.folder)
    pair.theirs.switch("main")
    assert pair.colleague.ask("sync", "--yes")["shared"] == []


def test_what_lands_is_compared_with_what_is_here(pair):
    pair.colleague.run("remember", "We decided the session timeout is 8 hours.")
    pair.colleague.share()
    pair.check_out_the_spike()
    pair.me.run("sync")
    pair.mine.switch("main")
    pair.me.run("remember", "We decided the session timeout is 30 minutes.")
    pair.me.share()
    assert pair.me.run("check").exit_code == 0
    pair.mine("merge", "--no-edit", "spike")
    pair.me.share()
    assert pair.me.run("check").exit_code == 1


CHANGES = {
    "text": lambda text: text.replace("Celery", "Dramatiq"),
    "reason": lambda text: text.replace("type:", f"reason: {RULE}\nrevision: 2\ntype:"),
    "end": lambda text: text.replace("type:", "ended: '2099-01-01'\nrevision: 2\ntype:"),
    "deletion": lambda text: text.split("type:")[0] + "deleted: true\n---\n",
}


@pytest.mark.parametrize("in_a_new_file", [False, True])
@pytest.mark.parametrize("change", CHANGES)
def test_a_branchs_change_to_a_shared_memory_waits_until_it_lands(pair, change, in_a_new_file):
    write(pair.file, CHANGES[change](pair.file.read_text()))
    if in_a_new_file:
        pair.file.rename(pair.file.with_name("other.md"))
    commit(pair.colleague.folder)
    before = pair.me.ask("list")["memories"]
    pair.check_out_the_spike()
    assert "once it has landed" in pair.me.run("sync", "--yes").stdout
    assert (pair.me.ask("list")["memories"], pair.mine("status", "--porcelain")) == (before, "")
    pair.mine.land("spike", "merge")
    pair.me.run("sync", "--yes")
    assert pair.me.ask("list")["memories"] != before


def test_an_edit_by_hand_on_my_branch_is_that_branchs(pair):
    write(pair.file, CHANGES["text"](pair.file.read_text()))
    pair.colleague.share()
    assert set(pair.colleague.holding()) == {DRAMATIQ}
    pair.theirs.switch("main")
    assert set(pair.colleague.holding()) == {CELERY}


def test_a_shared_replacement_has_landed_once_the_default_branch_has_its_file(pair):
    new = pair.colleague.ask("correct", pair.old, DRAMATIQ)["id"]
    pair.colleague.share()
    pair.theirs.commit()
    pair.theirs.switch("main")
    pair.theirs("checkout", "spike", "--", f"{TEAM_FOLDER}/{new}.md")
    commit(pair.colleague.folder)
    assert set(pair.colleague.holding()) == {DRAMATIQ}


@pytest.mark.parametrize(("how", "keeps_both"), [("squash", False), ("rebase", True)])
def test_undoing_a_replacement_that_has_landed_reaches_the_team(spike, how, keeps_both):
    spike.me.share()
    spike.theirs.land("spike", how)
    listed = spike.colleague.ask("list")["memories"]
    (new,) = (each["id"] for each in listed if each["content"] == DRAMATIQ)
    spike.colleague.run("undo", spike.old)
    if keeps_both:
        spike.colleague.run("keep", new)
        spike.colleague.run("undo", spike.old, "--keep-both")
    spike.colleague.share()
    spike.mine.switch("main")
    spike.mine("pull", "--no-rebase", "--no-edit", "origin", "main")
    spike.me.share()
    assert spike.holding() == set(spike.colleague.holding())
    assert spike.holding() == {CELERY, RULE, *([DRAMATIQ] if keeps_both else [])}


def test_a_replacement_that_is_dismissed_before_it_lands_retires_nothing_for_the_team(pair):
    new = pair.colleague.ask("correct", pair.old, DRAMATIQ)["id"]
    pair.colleague.share()
    pair.colleague.run("dismiss", new)
    pair.colleague.share()
    pair.theirs.land("spike", "squash")
    pair.mine("pull", "--no-rebase", "--no-edit", "origin", "main")
    pair.me.share()
    assert pair.holding() == set(pair.colleague.holding()) == {CELERY}


def test_a_branchs_own_rule_is_only_noticed_by_who_first_reads_it_after_it_landed(pair):
    own, change = "On this branch only, never run the linter", f"On this branch, {DRAMATIQ}"
    pair.colleague.run("remember", own)
    pair.colleague.run("correct", pair.old, change)
    pair.colleague.share()
    pair.theirs.land("spike", "squash")
    pair.mine("pull", "--no-rebase", "--no-edit", "origin", "main")
    for each in (pair.colleague, pair.me):
        assert each.ask("sync", "--yes")["shared"] == []
        standings = {m["content"]: m["standing"] for m in each.ask("list")["memories"]}
        assert standings == {own: "noticed", change: "established"}
    assert "linter" not in pair.start("one")


def test_a_person_can_look_at_a_branch_with_team_files_that_is_not_checked_out(spike):
    def seen_on(branch):
        with spike.me.at_work(), Waggle() as waggle:
            return {each.content for each in standing_in(waggle, "", branch=branch).memories()}

    on_the_spike = {DRAMATIQ, RULE}
    spike.me.run("sync")
    assert (seen_on("main"), seen_on("spike")) == ({CELERY}, on_the_spike)
    spike.mine.switch("main")
    assert (seen_on("main"), seen_on("spike")) == ({CELERY}, on_the_spike)
