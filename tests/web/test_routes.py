import re
from pathlib import Path
from urllib.parse import quote

from fastapi.testclient import TestClient

from waggle.model.records import NewMessage
from waggle.web import sample


def snapshot(client, project="shop"):
    return client.get("/api/graph", params={"project": project}).json()


def statuses(client):
    return {each["content"]: each["status"] for each in snapshot(client)["memories"]}


def test_a_memory_is_added_corrected_restored_and_deleted(client):
    old = client.post("/api/graph/nodes", json={"project": "shop", "content": "Use tabs."}).json()
    at_old = {"id": old["id"]}
    new = client.patch("/api/graph/nodes", params=at_old, json={"content": "Use spaces."}).json()
    assert statuses(client) == {"Use tabs.": "superseded", "Use spaces.": "current"}
    versions = client.get("/api/graph/nodes", params=at_old).json()["versions"]
    assert [each["id"] for each in versions] == [old["id"], new["id"]]

    client.post("/api/graph/restore", params=at_old)
    client.delete("/api/graph/nodes", params={"id": new["id"]})
    assert statuses(client) == {"Use tabs.": "current"}
    assert snapshot(client)["activity"][0]["action"] == "deleted"
    assert client.get("/api/graph/nodes", params={"id": new["id"]}).status_code == 404


def test_a_wrong_type_is_mended_in_place(client, waggle):
    memory = waggle.remember("Ship by March.", node_type="constraint").memory
    client.patch("/api/graph/nodes", params={"id": memory.id}, json={"node_type": "goal"})
    assert [(each.id, each.node_type) for each in waggle.memories()] == [(memory.id, "goal")]


def test_the_revision_changes_when_an_agent_writes(client, waggle):
    waggle.remember("Use tabs.")
    before = client.get("/api/revision?project=shop").json()
    assert client.get("/api/revision?project=shop").json() == before
    assert snapshot(client)["revision"] == before
    waggle.observe([NewMessage("user", "We chose SQLite for the cache.")])
    assert client.get("/api/revision?project=shop").json() != before


def test_evidence_is_marked_between_its_neighbours(client, waggle):
    sample.fill(waggle)
    memories = snapshot(client, sample.PROJECT)["memories"]
    storage = next(each for each in memories if "kept in SQLite" in each["content"])
    [turns] = client.get("/api/graph/nodes", params={"id": storage["id"]}).json()["excerpts"]
    assert [each["role"] for each in turns] == ["assistant", "user", "assistant"]
    before, quote, _ = turns[1]["pieces"]
    assert before == {"text": "Right. ", "cited": False}
    assert quote["cited"] and quote["text"].startswith("We're moving storage")


def test_a_refused_change_of_relation_keeps_the_old_one(client, waggle):
    one, other = (waggle.remember(text).memory.id for text in ("Use tabs.", "Use spaces."))
    relation = waggle.link(other, "updates", one)
    change = {"source_id": other, "relationship": "contradicts", "target_id": other}
    assert client.patch(f"/api/graph/edges?id={relation.id}", json=change).status_code == 400
    assert [each["id"] for each in snapshot(client)["relations"]] == [relation.id]

    conflict = client.patch(f"/api/graph/edges?id={relation.id}", json=change | {"target_id": one})
    assert set(statuses(client).values()) == {"disputed"}
    client.post(f"/api/graph/resolve?id={conflict.json()['id']}", json={"winner": one})
    assert statuses(client) == {"Use tabs.": "current", "Use spaces.": "superseded"}


def test_lists_shorten_a_long_memory_and_its_page_does_not(client, waggle):
    memory = waggle.remember("word " * 2000).memory
    assert len(snapshot(client)["memories"][0]["content"]) <= 2000
    detail = client.get("/api/graph/nodes", params={"id": memory.id}).json()
    assert detail["memory"]["content"] == memory.content


def test_no_read_gives_a_replaced_memory_as_current(client, waggle):
    memory = waggle.remember("Retry limit is 3").memory
    for limit in (5, 7):
        memory = waggle.update(memory.id, content=f"Retry limit is {limit}")
    asked = {"query": "Retry limit is 3"}
    for path, body in {
        "graph/query": {"project": "shop", **asked},
        "webmcp/recall-memory": {"project_id": "shop", **asked},
        "webmcp/project-brief": {"project_id": "shop"},
    }.items():
        reply = client.post(f"/api/{path}", json=body).text
        assert set(re.findall(r'"content":"Retry limit is (\d)', reply)) == {"7"}, path


def test_tools_reach_only_the_open_project(client, waggle):
    elsewhere = waggle.remember("Use tabs.", project="other").memory
    change = {"project_id": "shop", "memory_id": elsewhere.id, "proposed_content": "Use spaces."}
    assert client.post("/api/webmcp/proposals", json=change).status_code == 404
    proposal = waggle.review(waggle.propose(elsewhere.id, "Use spaces.").id, approve=True)
    reply = client.post(f"/api/webmcp/proposals/{proposal.id}/apply", json={"project_id": "shop"})
    assert reply.status_code == 404
    assert [each.id for each in waggle.memories(project="other")] == [elsewhere.id]


def test_the_approved_spelling_wins_over_a_repeat(waggle):
    old = waggle.remember("Use tabs.").memory
    waggle.remember("use SPACES")
    waggle.apply(waggle.review(waggle.propose(old.id, "Use spaces.").id, approve=True).id)
    assert [each.content for each in waggle.memories()] == ["Use spaces."]


def test_an_encrypted_export_needs_its_passphrase_and_imports_once(client, waggle):
    waggle.remember("Use tabs.")
    file = client.post(
        "/api/graph/export", json={"project": "shop", "passphrase": "合言葉"}
    ).content
    assert (
        client.post("/api/graph/import", content=file).json()["error"]["code"] == "bad_passphrase"
    )
    opened = client.post(
        "/api/graph/import", content=file, headers={"X-Passphrase": quote("合言葉")}
    )
    assert (opened.json()["added"], opened.json()["unchanged"]) == (0, 1)


def test_every_page_and_what_it_names_is_served_without_a_token(app):
    stranger = TestClient(app, "http://localhost")
    page = stranger.get("/graph").text
    assets = re.findall(r'(?:src|href)="([^"]+)"', page)
    assert len(assets) == 3
    assert all(each.startswith("./") and stranger.get(each[1:]).is_success for each in assets)
    assert stranger.get("/assets/missing.js").status_code == 404


def test_a_changed_anchor_shows_until_a_person_confirms_the_memory(client, waggle):
    Path("retry.py").write_text("LIMIT = 3\n")
    at = {"id": waggle.remember("Retries are limited.", anchors=["retry.py:1-1"]).memory.id}
    Path("retry.py").write_text("LIMIT = 5\n")
    assert snapshot(client)["memories"][0]["anchors"][0]["state"] == "changed"
    detail = client.get("/api/graph/nodes", params=at).json()
    assert detail["memory"]["anchors"][0]["state"] == "changed"
    client.post("/api/graph/confirm", params=at)
    assert snapshot(client)["memories"][0]["anchors"][0]["state"] == "intact"
