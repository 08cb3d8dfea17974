"""A memory for a folder or glob holds there, and leaves other packages' memories alone."""

from pathlib import Path

import pytest

from tests.clients.support import command
from tests.scope.support import answer, briefed
from tests.support import in_memory, say, texts
from waggle import NewMessage, WaggleError
from waggle.replies import injection

WEB, LEDGER = "apps/web", "services/ledger"


def holding(waggle):
    return {(each.applies_to, each.content) for each in waggle.memories()}


def test_the_same_words_for_two_packages_are_two_memories(at):
    one, other, again = (
        at().remember("Use vitest for tests", applies_to=[each]) for each in (WEB, LEDGER, WEB)
    )
    assert (other.created, other.may_replace) == (True, ())
    assert (again.created, again.memory.id) == (False, one.memory.id)


@pytest.mark.parametrize(
    ("folder", "typed", "stored"),
    [
        (".", "apps/web/", WEB),
        (".", "./apps/web/**", WEB),
        (".", "apps\\web", WEB),
        (".", "**/*.{ts,tsx}", "**/*.{ts,tsx}"),
        (".", "packages/to-come", "packages/to-come"),
        (WEB, ".", WEB),
        (WEB, "src/*.ts", "apps/web/src/*.ts"),
        (WEB, LEDGER, LEDGER),
        (WEB, "../../services/ledger", LEDGER),
        (".", "{root}/apps/web", WEB),
    ],
)
def test_paths_are_stored_from_the_root(at, folder, typed, stored):
    typed = typed.replace("{root}", str(Path.cwd()))
    assert at(folder).remember("Use vitest", applies_to=[typed]).memory.applies_to == (stored,)


@pytest.mark.parametrize(
    "typed",
    [
        "..",
        "../other/**",
        "apps/../../x",
        "apps/**/../../..",
        "/etc/*",
        "/**",
        "~/x",
        "{..,a}/x",
        "link/*",
    ],
)
def test_a_glob_that_leaves_the_repository_is_refused(at, tmp_path, typed):
    Path("link").symlink_to(tmp_path / "home")
    kept = at().remember("Use vitest").memory
    with pytest.raises(WaggleError, match="leads out of the repository"):
        at().remember("Use jest", applies_to=[typed])
    with pytest.raises(WaggleError, match="leads out of the repository"):
        at().update(kept.id, applies_to=[typed])
    assert holding(at()) == {((), "Use vitest")}


def test_the_brief_has_what_applies_here_and_a_file_brings_the_rest(at):
    for paths, content in (
        (WEB, "Use vitest"),
        (LEDGER, "Use pytest"),
        ("*.sql", "Use snake case"),
    ):
        at().remember(content, applies_to=[paths])
    at().remember("Releases ship on Tuesdays")

    in_web = briefed(at(f"{WEB}/src"))
    assert "only in apps/web] Use vitest" in in_web
    assert "Tuesdays" in in_web
    assert "pytest" not in in_web
    assert "Use " not in (at_root := briefed(at()))
    assert "Memories for other folders and files: 3." in at_root
    behind = at(WEB).why([str(Path.cwd() / LEDGER / "db/001.sql")]).memories
    assert {each.content for each in behind} == {"Use pytest", "Use snake case"}
    assert {each.content for each in at().why("apps").memories} == {"Use vitest"}


def test_other_packages_crowd_nothing_out_of_the_brief(at):
    waggle = at(WEB)
    waggle.remember("Releases ship on Tuesdays")
    waggle.remember("Use vitest", applies_to=[WEB])
    for number in range(6):
        waggle.remember(f"Ledger rule {number}", applies_to=[LEDGER])
    brief = waggle.brief(per_type=3)
    assert (len(brief.memories["decision"]), brief.total, brief.elsewhere) == (2, 2, 6)


def test_search_puts_this_package_first_unless_another_is_named(at, real_model):
    for seconds, paths in ((5, [WEB]), (60, [LEDGER]), (30, [])):
        at(".", real_model).remember(f"The request timeout is {seconds} seconds", applies_to=paths)

    def best(folder, query):
        return texts(at(folder, real_model).search(query))[0].split()[-2]

    assert [best(each, "request timeout") for each in (WEB, LEDGER)] == ["5", "60"]
    assert best(WEB, "request timeout of the ledger") == "60"
    hinted = injection.matches(at(WEB, real_model), "why does the request time out so soon", ())
    assert "5 seconds" in hinted.text
    assert "60 seconds" not in hinted.text


def test_a_prompt_loads_no_model_for_what_holds_elsewhere(at):
    at().remember("Invoices are rounded to whole cents", applies_to=[LEDGER])
    assert not at().knows_more("fix the login page", ())
    assert not at(WEB).knows_more("how are invoices rounded?", ())
    assert at().knows_more("how are invoices rounded?", ())


@pytest.mark.parametrize(
    ("folder", "said", "paths"),
    [
        (f"{WEB}/src", "Always use vitest in this package.", (WEB,)),
        (f"{WEB}/src", "Never import React in this folder.", ("apps/web/src",)),
        (WEB, "このパッケージでは必ずvitestを使うこと。", (WEB,)),
        (".", "In services/ledger, always use decimals for money.", (LEDGER,)),
        (".", "Always use vitest in this package.", ()),
        (".", "In CI/CD, always pin the runner image.", ()),
        (WEB, "Always put fixtures in services/ledger for sharing.", ()),
        (WEB, "Always use vitest for tests.", ()),
    ],
)
def test_plain_words_name_the_place(at, folder, said, paths):
    assert [each.applies_to for each in say(at(folder), said).stored] == [paths]
    assert at(folder).remember(said).memory.applies_to == paths


@pytest.mark.parametrize(
    "said", ["Always use vitest in this package.", "このパッケージでは必ずvitestを使うこと。"]
)
def test_a_plain_rule_for_this_package_is_briefed_there(at, said):
    say(at(WEB), said)
    assert f"only in apps/web] {said}" in briefed(at(WEB))


def test_from_the_root_this_package_is_the_one_that_the_turn_changed(at):
    said = NewMessage("user", "Always use decimals for money in this package.", id="1")
    (memory,) = at().observe([said], edited={"1": [f"{LEDGER}/src/main.ts"]}).stored
    assert memory.applies_to == (LEDGER,)


def test_a_change_in_a_package_replaces_its_memory_among_many_alike(at, real_model):
    for paths in (WEB, *(f"services/part{number}" for number in range(12))):
        at(".", real_model).remember("We use Celery for background jobs", applies_to=[paths])
    said = say(at(WEB, real_model), "We're switching background jobs from Celery to Dramatiq.")
    assert [each.applies_to for each in (*said.stored, *said.superseded)] == [(WEB,), (WEB,)]


def test_a_packages_exception_leaves_the_projects_rule(at, real_model):
    say(at(".", real_model), "Always use default exports.")
    say(at(WEB, real_model), "Never use default exports in this package.", session_id="later")
    assert [(m.status, m.standing) for m in at().memories()] == [("current", "established")] * 2


def test_packages_are_not_set_against_each_other_on_request_either(at):
    web, ledger = (
        at().remember(f"Port is {n}", applies_to=[p]).memory for n, p in ((1, WEB), (2, LEDGER))
    )
    for attempt in (
        lambda: at().remember("Port is 3", applies_to=[LEDGER], supersedes=[web.id]),
        lambda: at().link(ledger.id, "updates", web.id),
        lambda: at().link(ledger.id, "contradicts", web.id),
        lambda: at().merge(ledger.id, [web.id]),
    ):
        with pytest.raises(WaggleError, match="so both hold"):
            attempt()
    assert holding(at()) == {((WEB,), "Port is 1"), ((LEDGER,), "Port is 2")}


def test_a_replacement_keeps_the_paths_unless_it_names_others(at):
    first = at().remember("Port is 1", applies_to=[WEB]).memory
    second = at().remember("Port is 2", supersedes=[first.id]).memory
    third = at().update(second.id, content="Port is 3")
    fourth = at().remember("Port is 4", supersedes=[third.id], applies_to=["**"]).memory
    assert [each.applies_to for each in (second, third, fourth)] == [(WEB,), (WEB,), ()]


def test_giving_each_side_its_package_ends_a_conflict_and_can_be_undone(at):
    one, other = (at().remember(f"Port is {number}").memory for number in (1, 2))
    at().link(other.id, "contradicts", one.id)
    at().update(one.id, applies_to=[WEB])
    assert at().update(other.id, applies_to=[LEDGER]).status == "current"
    undone = at().undo(other.id).memory
    assert (undone.applies_to, undone.status) == ((), "disputed")


def test_the_reader_is_told_the_folder_and_its_memories_keep_their_place(at):
    say(at(WEB), "The request timeout in this package is 5 seconds.", session_id="web")
    say(at(LEDGER), "The request timeout in this package is 60 seconds.", session_id="ledger")
    say(at(), "sql files get snake case names, that's how we do it", session_id="root")
    assert [each.message.folder for each in at().next_batch().turns] == [WEB, LEDGER, ""]
    done = answer(
        at(),
        {"content": "The request timeout is 5 seconds", "cites": "5 seconds"},
        {"content": "The request timeout is 60 seconds", "cites": "60 seconds"},
        {"content": "Names are in snake case", "cites": "snake", "applies_to": ["**/*.sql"]},
        {"content": "Names are short", "cites": "snake", "applies_to": ["../x"]},
    )
    assert [each.applies_to for each in done.stored] == [(WEB,), (LEDGER,), ("**/*.sql",)]
    assert "leads out of the repository" in done.refused[3]


@pytest.mark.anyio
async def test_the_tools_take_and_show_paths(at):
    async with in_memory(at()) as tools:
        stored = await tools("store_node", content="Use vitest", applies_to=f'["{WEB}"]')
        assert stored["applies_to"] == [WEB]
        context = await tools("build_context", query="add a button", files=[f"{WEB}/src/main.ts"])
        assert "only in apps/web] Use vitest" in context["context_pack"]
        assert "applies_to" not in await tools("update_node", node_id=stored["id"], applies_to=[])


def test_a_note_that_is_edited_in_a_vault_keeps_its_paths(at, tmp_path):
    at().remember("Use vitest", applies_to=[WEB])
    command("export-markdown-vault", tmp_path / "vault")
    (note,) = (tmp_path / "vault").rglob("*.md")
    note.write_text(note.read_text().replace("Use vitest", "Use jest"))
    command("import-markdown-vault", tmp_path / "vault")
    assert holding(at()) == {((WEB,), "Use jest")}


@pytest.mark.parametrize(
    ("said", "standing"),
    [
        ("In this package, the page size is 20 rows.", {"established"}),
        ("The maximum upload in this service is 8 MB.", {"established"}),
        ("The coverage in this package is 45.", set()),
    ],
)
def test_a_packages_setting_is_established_and_a_report_is_not(at, said, standing):
    say(at(WEB), said)
    assert {each.standing for each in at(WEB).memories()} - {"noticed"} == standing
