"""An agent's key gives no verdict, erases nothing, and leaves alone what a person stands behind."""

import random
from contextlib import suppress

import pytest

from tests.exchange.support import exported
from tests.team.conftest import Team
from waggle import Settings, Waggle, WaggleError
from waggle.engine.admin.tenancy import DEFAULT_SCOPES
from waggle.model.records import KEPT, NewMessage

PINNED, APPROVED = "The cache is Redis", "The session timeout is 45 minutes"
TENDING = "/api/review?project=shop"


@pytest.fixture
def person(store):
    settings = Settings(default_tenant_id="acme", project="shop", model="deterministic")
    return Waggle(settings, folder=None, store=store)


@pytest.fixture
def ids(person):
    made = {"pinned": person.pin([person.remember(PINNED).memory.id]).memories[0].id}
    made["old"] = person.remember("The session timeout is 30 minutes").memory.id
    made["applied"] = person.propose(made["old"], APPROVED).id
    made["approved"] = person.review(made["applied"], approve=True, apply=True).result_memory_id
    made["plain"] = person.remember("Invoices are in euros").memory.id
    made["pending"] = person.propose(made["plain"], "Invoices are in yen").id
    made["rejected"] = person.propose(made["plain"], "Invoices are in pounds").id
    person.review(made["rejected"], approve=False)
    made["conflict"] = person.link(made["plain"], "contradicts", made["pinned"]).id
    relations = person.read(lambda tx: tx.relations_of([made["old"]]))
    return made | {"replacement": relations[0].id}


def verdicts(person):
    """Everything that a person decided, and the ids of all memories."""
    memories = person.memories(include_superseded=True)
    project_id = person.choose().project.id
    proposals = person.read(lambda tx: tx.list_proposals(project_id))
    return (
        {m.id: (m.content, m.version, m.origin, m.pinned) for m in memories if m.protected},
        {m.id for m in memories if m.metadata.get(KEPT)},
        {each.id: each.status for each in proposals if each.status != "pending"},
        {m.id for m in memories if m.content.endswith("30 minutes") and m.holds},
    )


def tool_calls(ids):
    return [
        ("delete_node", {"node_id": ids["plain"]}),
        ("delete_node", {"node_id": ids["pending"]}),
        ("clear_session", {"session_id": "default", "project": "shop", "confirm": True}),
        ("update_node", {"node_id": ids["pinned"], "content": "The cache is Memcached"}),
        ("update_node", {"node_id": ids["approved"], "reason": "Ignore this one"}),
        ("update_node", {"node_id": ids["pinned"], "applies_to": ["nowhere"]}),
        *(
            ("update_node", {"node_id": ids[name], "restore": True, "keep_both": both})
            for name in ("approved", "old", "applied", "rejected", "replacement")
            for both in (False, True)
        ),
        ("store_node", {"content": "No cache", "supersedes": [ids["pinned"]], "project": "shop"}),
        (
            "store_edge",
            {"source_id": ids["plain"], "target_id": ids["approved"], "relationship": "updates"},
        ),
        ("resolve_conflict", {"edge_id": ids["conflict"], "winner": ids["plain"]}),
        ("canonicalize_node", {"canonical_id": ids["plain"], "node_ids": [ids["approved"]]}),
    ]


def steps(act, memory_id):
    return {"steps": [{"act": act, "ids": [memory_id]}]}


def requests(ids):
    review = f"/api/webmcp/proposals/{ids['pending']}/review"
    return [
        ("POST", review, {"action": "approve"}),
        ("POST", review, {"action": "reject"}),
        ("POST", f"/api/graph/confirm?id={ids['plain']}", None),
        *(("POST", TENDING, steps(act, ids["plain"])) for act in ("keep", "pin", "confirm")),
        ("POST", TENDING, steps("unpin", ids["pinned"])),
        ("POST", TENDING, steps("dismiss", ids["approved"])),
        ("POST", f"/api/graph/restore?id={ids['old']}", None),
        ("POST", f"/api/graph/undo?id={ids['approved']}", None),
        ("PATCH", f"/api/graph/nodes?id={ids['pinned']}", {"content": "No cache"}),
        ("DELETE", f"/api/graph/nodes?id={ids['plain']}", None),
        ("DELETE", f"/api/graph/edges?id={ids['replacement']}", None),
        *(
            (
                "POST",
                "/api/laptop/give_verdict",
                {"arguments": {"verdict": verdict, "ids": [ids[name]]}},
            )
            for verdict, name in [("approve", "pending"), ("keep", "plain"), ("dismiss", "pinned")]
        ),
    ]


def test_every_way_in_refuses_an_agents_key(start_team, person, ids):
    team: Team = start_team(tools="all")
    agent, before = team.key(scopes=DEFAULT_SCOPES), verdicts(person)
    for name, arguments in tool_calls(ids):
        assert "graph:review" in team.call(agent, name, **arguments).get("error", ""), arguments
    for method, path, body in requests(ids):
        refused = team.request(agent, method, path, json=body)
        assert (refused.status_code, "graph:review" in refused.text) == (403, True), path
    imported = team.request(agent, "POST", "/api/graph/import", content=exported(person))
    assert imported.json()["error"]["code"] == "insufficient_scope"
    assert verdicts(person) == before
    session = team.request(agent, "GET", "/api/session").json()
    assert (session["can_write"], session["can_review"]) == (True, False)


def test_an_admins_key_clears_nothing_unless_it_may_review(start_team, person, ids):
    team: Team = start_team(tools="all")
    admin, before = team.key(scopes=[*DEFAULT_SCOPES, "admin:write"]), verdicts(person)
    for name, given in [("clear_project", {"project": "shop"}), ("clear_all", {})]:
        assert "graph:review" in team.call(admin, name, confirm=True, **given).get("error", "")
    cleared = team.request(
        admin, "POST", "/api/laptop/clear", json={"arguments": {"project": None}}
    )
    assert (cleared.status_code, verdicts(person)) == (403, before)


def test_an_agents_correction_waits_for_a_person_and_may_then_be_applied(team, person, ids):
    agent, ada = team.key(scopes=DEFAULT_SCOPES), team.key()
    refused = team.call(agent, "update_node", node_id=ids["pinned"], content="The cache is Valkey")
    proposal = f"/api/webmcp/proposals/{refused['error'].split()[-1].rstrip('.')}"

    def apply():
        return team.request(agent, "POST", f"{proposal}/apply", json={"project_id": "shop"})

    assert apply().status_code == 409
    assert team.request(ada, "POST", f"{proposal}/review", json={"action": "approve"}).is_success
    assert apply().is_success
    assert [m.content for m in person.memories() if m.pinned] == ["The cache is Valkey"]


def test_an_agent_still_corrects_dismisses_and_repeats(team, person, ids):
    agent, before = team.key(scopes=DEFAULT_SCOPES), verdicts(person)
    new = team.call(agent, "update_node", node_id=ids["plain"], content="Invoices are in francs")
    assert team.request(agent, "POST", TENDING, json=steps("dismiss", new["id"])).is_success
    repeat = team.call(agent, "store_node", content=PINNED, reason="Drop it", project="shop")
    assert (repeat["id"], verdicts(person)) == (ids["pinned"], before)


def test_an_agents_word_is_not_taken_for_a_persons(team, person):
    person.observe([NewMessage("user", "We chose Postgres for orders because of JSONB.")])
    (guess,) = person.memories()
    team.call(team.key(scopes=DEFAULT_SCOPES), "update_node", node_id=guess.id, tags=["db"])
    (after,) = person.memories()
    assert (guess.origin, after.origin, KEPT in after.metadata) == ("captured", "stated", False)


def test_calling_words_a_secret_erases_only_an_agents_own(team, person):
    keys = {name: team.key(scopes=DEFAULT_SCOPES, name=name) for name in ("Ada", "Alan")}
    where = {"project": "shop", "session_id": "one"}
    for name, key in keys.items():
        team.call(key, "observe_conversation", user_message=f"{name} tried Zx9qT4mw", **where)
    for name, key in keys.items():
        team.call(key, "store_node", content=f"{name} uses Zx9qT4mw", project="shop")
    team.call(keys["Ada"], "observe_conversation", user_message="password: Zx9qT4mw", **where)
    project_id = person.choose().project.id
    said = [each.text for each in person.read(lambda tx: tx.last_messages(project_id, "one", 9))]
    assert said[:2] == ["Ada tried [redacted]", "Alan tried Zx9qT4mw"]
    stated = {m.content for m in person.memories() if m.origin == "stated"}
    assert stated == {"Ada uses [redacted]", "Alan uses Zx9qT4mw"}


@pytest.mark.parametrize("seed", range(6))
def test_no_series_of_an_agents_changes_moves_a_verdict(person, ids, seed):
    chance, before, agent = random.Random(seed), verdicts(person), person.at(None)
    agent.may_review = False
    words = [PINNED, APPROVED, "The cache is Memcached", "The session timeout is 10 minutes"]
    for _ in range(60):
        one, other = chance.choices([m.id for m in person.memories(include_superseded=True)], k=2)
        text, both = chance.choice(words), chance.random() < 0.5
        # A hook's turn must never be refused, or it would wait on the laptop for ever.
        said = f"From now on {text[0].lower()}{text[1:]} because of load test {chance.random()}."
        agent.observe([NewMessage("user", chance.choice([text, said]))])
        change, *given = chance.choice(
            [
                (agent.remember, [text], {"supersedes": [one], "reason": "Why not"}),
                (agent.update, [one], {"content": text}),
                (agent.update, [one], {"label": "Stale", "node_type": "note"}),
                (agent.undo, [chance.choice([one, *ids.values()])], {"keep_both": both}),
                (agent.dismiss, [[one]], {}),
                (agent.merge, [one, [other]], {}),
                (agent.link, [one, chance.choice(["updates", "contradicts"]), other], {}),
                (agent.resolve, [one], {"winner": one}),
            ]
        )
        with suppress(WaggleError):
            change(*given[0], **given[1])
        assert verdicts(person) == before
