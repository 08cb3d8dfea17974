import pytest

from tests.web import standings


@pytest.fixture
def ids(waggle):
    return standings.fill(waggle)


def post(client, action, memory_id, **more):
    return client.post(f"/api/graph/{action}", params={"id": memory_id, **more})


def listed(client):
    return {each["id"]: each for each in client.get("/api/graph").json()["memories"]}


def test_the_snapshot_says_how_each_memory_stands(client, ids):
    memories = listed(client)
    challenged, again = memories[ids["challenged"]], memories[ids["holds again"]]
    assert challenged["challenged_by"] == [ids["challenger"]]
    assert challenged["later_words"] == ["Try 8200 for now."]
    assert again["needs_review"] == [again["holds_again_after"]] == [ids["dismissed"]]
    assert memories[ids["reworded"]]["reworded_as"] == ids["replacement"]
    assert client.get("/api/graph").json()["by_worth"] == [
        ids[part] for part in ("pinned", "replacement", "holds again", "challenged")
    ]


def test_a_memory_is_kept_pinned_unpinned_and_dismissed(client, ids):
    noticed = ids["noticed"]
    kept = post(client, "keep", noticed).json()
    assert (kept["standing"], kept["kept"], kept["pinned"]) == ("established", True, False)
    assert post(client, "pin", noticed).json()["pinned"] is True
    assert post(client, "pin", noticed, pinned=False).json()["pinned"] is False
    assert post(client, "dismiss", noticed).json()["status"] == "dismissed"


@pytest.mark.parametrize("action", ["keep", "dismiss", "pin"])
def test_a_verdict_on_history_or_on_nothing_is_refused(client, ids, action):
    before = listed(client)
    assert post(client, action, ids["replaced"]).status_code == 409
    assert post(client, action, "m-000000").status_code == 404
    assert post(client, action, "").status_code == 400
    assert listed(client) == before


@pytest.mark.parametrize(
    ("dismissed", "kept", "replaced"),
    [
        ([], "challenger", ["challenged"]),
        (["challenger"], "challenger", ["challenged"]),
        (["challenger", "challenged"], "challenger", []),
        (["challenged"], "challenged", []),
        ([], "dismissed", ["holds again"]),
        ([], "challenged", []),
        ([], "reworded", []),
        ([], "replacement", []),
    ],
)
def test_keeping_replaces_just_what_was_foretold(client, waggle, ids, dismissed, kept, replaced):
    for part in dismissed:
        waggle.dismiss([ids[part]])
    foretold = client.get("/api/graph/nodes", params={"id": ids[kept]}).json()["keeping_replaces"]
    assert foretold == [ids[part] for part in replaced]
    assert [each.id for each in waggle.keep([ids[kept]]).superseded] == foretold


def test_no_route_makes_a_challenge(client, ids):
    asked = {"source_id": ids["noticed"], "relationship": "challenges", "target_id": ids["pinned"]}
    assert client.post("/api/graph/edges", json=asked).status_code == 400
