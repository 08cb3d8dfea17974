from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from tests.support import say, statuses, texts
from waggle import WaggleError
from waggle.engine.core.editor import Editor
from waggle.model.errors import (
    InvalidInputError,
    ProposalNotApprovedError,
    ProposalStaleError,
    StaleReadError,
    StateError,
    StoreError,
    TooLargeError,
)


def test_a_correction_keeps_the_old_wording_as_history(waggle):
    tabs = waggle.remember(
        "Indent with tabs", tags=["style"], label="Tabs", reason="Tabs are short"
    ).memory
    spaces = waggle.update(tabs.id, content="Indent with spaces")

    old, new = waggle.history(spaces.id).versions
    assert (old.content, old.status, old.superseded_by) == (
        "Indent with tabs",
        "superseded",
        (new.id,),
    )
    assert old.valid_to >= new.valid_from > old.valid_from
    assert (new.supersedes, new.tags, new.label, new.reason) == ((old.id,), ("style",), "", "")


def test_a_new_reason_or_tag_keeps_the_id(waggle):
    memory = waggle.remember("Indent with tabs").memory
    assert waggle.update(memory.id, reason="screen readers").id == memory.id
    assert texts(waggle.search("screen readers")) == ["Indent with tabs"]


def test_a_failure_in_the_middle_of_a_correction_leaves_one_current(waggle, monkeypatch):
    """Also here, since these tests run on Neo4j too."""
    tabs = waggle.remember("Indent with tabs").memory

    def fail(*_):
        raise StoreError("injected")

    monkeypatch.setattr(Editor, "change", fail)
    with pytest.raises(StoreError):
        waggle.update(tabs.id, content="Indent with spaces")
    assert statuses(waggle) == {"Indent with tabs": "current"}
    assert texts(waggle.search("indent with spaces")) == ["Indent with tabs"]


def test_racing_corrections_leave_one_current_and_refuse_the_others(waggle):
    first = waggle.remember("Retry limit is 0").memory

    def correct(number):
        with suppress(StaleReadError):
            return waggle.remember(f"Retry limit is {number}", supersedes=[first.id]).memory

    with ThreadPoolExecutor(6) as threads:
        (won,) = filter(None, threads.map(correct, range(1, 7)))
    assert statuses(waggle) == {first.content: "superseded", won.content: "current"}


def test_correcting_history_names_what_holds_and_a_retry_changes_nothing(waggle):
    three = waggle.remember("Retry limit is 3").memory
    five = waggle.update(three.id, content="Retry limit is 5")
    assert waggle.update(three.id, content="Retry limit is 5").id == five.id
    with pytest.raises(StateError, match=five.id):
        waggle.update(three.id, content="Retry limit is 7")


def test_only_a_true_repeat_folds(waggle):
    first = waggle.remember("The plugin is written in C++", tags=["a"])
    repeat = waggle.remember("the plugin is  written in C++.", tags=["b"], reason="speed")
    other = waggle.remember("The plugin is written in C#")

    assert (repeat.created, repeat.memory.id) == (False, first.memory.id)
    assert (repeat.memory.tags, repeat.memory.reason) == (("a", "b"), "speed")
    assert [each.id for each in other.may_replace] == [first.memory.id]
    assert set(statuses(waggle).values()) == {"current"}
    assert not waggle.remember("Releases ship on Tuesdays").may_replace


def test_going_back_is_a_new_change(waggle):
    rest = waggle.remember("The API is REST").memory
    graphql = waggle.remember("The API is GraphQL", supersedes=[rest.id]).memory
    again = waggle.remember("The API is REST", supersedes=[graphql.id]).memory
    assert [each.id for each in waggle.history(rest.id).versions] == [rest.id, graphql.id, again.id]


def test_what_rests_on_a_replaced_memory_is_flagged_until_someone_looks(waggle):
    mysql = waggle.remember("Orders live in MySQL").memory
    backup = waggle.remember("Back up with mysqldump", depends_on=[mysql.id]).memory
    postgres = waggle.update(mysql.id, content="Orders live in Postgres")

    assert waggle.search("mysqldump").results[0].record.needs_review == (mysql.id,)
    waggle.link(backup.id, "depends_on", postgres.id)
    assert waggle.search("mysqldump").results[0].record.needs_review == ()


@pytest.fixture
def conflict(waggle):
    earlier = waggle.remember("We deploy on Fridays").memory
    later = waggle.remember("No releases before a weekend").memory
    return earlier, later, waggle.link(earlier.id, "contradicts", later.id)


def test_both_sides_of_a_conflict_stay_and_the_later_comes_first(waggle, conflict):
    assert set(statuses(waggle).values()) == {"disputed"}
    assert texts(waggle.search("deploy on Fridays")) == [
        "No releases before a weekend",
        "We deploy on Fridays",
    ]


def test_the_winner_of_a_conflict_replaces_the_loser(waggle, conflict):
    earlier, later, relation = conflict
    settled = waggle.resolve(relation.id, winner=earlier.id, note="the rota covers it")
    assert (settled.source.status, settled.target.status) == ("current", "superseded")
    assert waggle.conflicts() == []
    assert waggle.resolve(relation.id, winner=earlier.id) == settled
    with pytest.raises(StateError):
        waggle.resolve(relation.id, winner=later.id)


def test_without_a_winner_both_hold(waggle, conflict):
    waggle.resolve(conflict[2].id)
    assert set(statuses(waggle).values()) == {"current"}


def test_rewording_one_side_keeps_the_conflict_open(waggle, conflict):
    earlier, later, _ = conflict
    assert waggle.update(later.id, content="No releases on Fridays").conflicts_with == (earlier.id,)


def test_a_replacement_is_undone_in_one_step(waggle):
    logs = waggle.remember("Logs are kept 14 days").memory
    waggle.remember("Metrics are kept 90 days", supersedes=[logs.id])
    restored = waggle.restore(logs.id)
    assert (restored.status, restored.valid_to, restored.superseded_by) == ("current", None, ())
    assert texts(waggle.search("logs"))[0] == "Logs are kept 14 days"


def test_removing_a_relation_undoes_what_it_did(waggle, conflict):
    earlier, later, relation = conflict
    waggle.unlink(relation.id)
    assert set(statuses(waggle).values()) == {"current"}
    waggle.unlink(waggle.link(later.id, "updates", earlier.id).id)
    assert set(statuses(waggle).values()) == {"current"}


def test_replacements_cannot_form_a_cycle_or_cross_projects(waggle):
    one, two = (waggle.remember(text).memory for text in ("Use npm", "Use pnpm"))
    elsewhere = waggle.remember("Use yarn", project="other").memory
    waggle.link(two.id, "updates", one.id)
    for source, target in ((one, two), (two, two), (two, elsewhere)):
        with pytest.raises(WaggleError):
            waggle.link(source.id, "updates", target.id)
    with pytest.raises(InvalidInputError, match="another project"):
        waggle.remember("Use bun", supersedes=[elsewhere.id])
    assert statuses(waggle) == {"Use npm": "superseded", "Use pnpm": "current"}


def test_a_proposal_writes_exactly_the_approved_text_once(waggle):
    target = waggle.remember("Store files in S3").memory
    proposal = waggle.propose(target.id, "Store files in R2", reason="egress")
    assert waggle.propose(target.id, "Store files in R2").id == proposal.id
    with pytest.raises(ProposalNotApprovedError):
        waggle.apply(proposal.id)
    waggle.review(proposal.id, approve=True, content="Store uploads in R2")
    assert statuses(waggle) == {"Store files in S3": "current"}

    assert waggle.apply(proposal.id) == waggle.apply(proposal.id)
    (memory,) = waggle.memories()
    assert (memory.content, memory.origin, memory.supersedes) == (
        "Store uploads in R2",
        "approved",
        (target.id,),
    )


def test_a_proposal_goes_stale_when_its_target_changes(waggle):
    target = waggle.remember("Store files in S3").memory
    proposal = waggle.review(waggle.propose(target.id, "Store files in R2").id, approve=True)
    waggle.update(target.id, content="Store files on disk")
    with pytest.raises(ProposalStaleError):
        waggle.apply(proposal.id)


def test_a_proposal_is_stale_while_its_target_has_a_newer_reason(waggle):
    target = waggle.remember("Store files in S3", reason="It is cheap.").memory
    proposal = waggle.review(waggle.propose(target.id, "Store files in R2").id, approve=True)
    waggle.update(target.id, tags=["files"])
    for change in (
        lambda: waggle.update(target.id, reason="Legal requires it."),
        lambda: waggle.remember("Store files in S3", reason="Legal requires it."),
    ):
        change()
        with pytest.raises(ProposalStaleError):
            waggle.apply(proposal.id)
        waggle.undo(target.id)
    assert waggle.apply(proposal.id).status == "applied"


def test_a_wrong_type_is_mended_in_place(waggle):
    memory = waggle.remember("Be the fastest", node_type="constraint").memory
    assert waggle.update(memory.id, node_type="Goal").id == memory.id
    assert [each.node_type for each in waggle.memories()] == ["goal"]


def test_a_history_that_is_cut_short_still_ends_with_what_holds(waggle, monkeypatch):
    monkeypatch.setattr("waggle.engine.read.overview._LONGEST_HISTORY", 2)
    first = last = waggle.remember("Retry limit is 0").memory
    for number in range(1, 6):
        last = waggle.update(last.id, content=f"Retry limit is {number}")
    assert waggle.history(first.id).versions[-1] == last


def test_repeats_cannot_grow_a_memory_past_its_limits(waggle):
    first = waggle.remember("Use tabs", reason="a" * 15_000).memory
    with pytest.raises(TooLargeError, match=first.id):
        waggle.remember("Use tabs", reason="b" * 15_000)
    assert waggle.memories() == [first]


def test_what_the_assistant_repeated_becomes_history_with_the_memory(waggle):
    old = waggle.remember("Cache TTL is 60 seconds").memory
    repeat, others = "Sure. The cache TTL is 60 seconds.", ["The cache TTL is not 60 seconds."]
    others += ["I could raise the cache TTL from 60 seconds to 300."]
    for number, reply in enumerate([repeat, *others]):
        say(waggle, f"Question {number}?", reply)
    new = waggle.update(old.id, content="Cache TTL is 300 seconds")

    def labels():
        found = waggle.search(old.content, mode="verbatim").results
        return {each.record.text: each.record.superseded_by for each in found}

    assert labels() == {repeat: (new.id,)} | dict.fromkeys(others, ())
    waggle.restore(old.id)
    assert labels()[repeat] == ()


def test_a_choice_for_the_future_does_not_replace_todays(waggle):
    old = waggle.remember("The price is 10 dollars").memory
    with pytest.raises(InvalidInputError, match="in the future"):
        waggle.remember("The price is 12 dollars", supersedes=[old.id], valid_from="2999-01-01")
    assert statuses(waggle) == {old.content: "current"}


def test_a_conflict_may_be_named_by_a_side_that_has_no_other(waggle):
    tabs, two, four = (waggle.remember(f"Indent with {n}").memory for n in ("tabs", "two", "four"))
    for each in (two, four):
        waggle.link(each.id, "contradicts", tabs.id)
    with pytest.raises(InvalidInputError, match="several conflicts"):
        waggle.resolve(tabs.id, winner=tabs.id)
    assert waggle.resolve(two.id, winner=tabs.id).source.status == "superseded"
