import pytest

from tests.web import standings
from tests.web.test_review import step, tend


@pytest.fixture
def ids(waggle):
    return standings.fill(waggle)


def listed(client):
    return {each["id"]: each for each in client.get("/api/graph").json()["memories"]}


def test_the_snapshot_says_how_each_memory_stands(client, ids):
    memories = listed(client)
    challenged, again = memories[ids["challenged"]], memories[ids["holds again"]]
    assert challenged["challenged_by"] == [ids["challenger"]]
    assert challenged["later_words"] == ["Try 8200 for now."]
    assert again["needs_review"] == [again["holds_again_after"]] == [ids["dismissed"]]
    assert memories[ids["reworded"]]["reworded_as"] == ids["replacement"]


def test_a_memory_is_kept_pinned_unpinned_and_dismissed(client, ids):
    def after(act):
        tend(client, step(act, ids["noticed"])).raise_for_status()
        return listed(client)[ids["noticed"]]

    kept = after("keep")
    assert (kept["standing"], kept["kept"], kept["pinned"]) == ("established", True, False)
    assert after("pin")["pinned"] is True
    assert after("unpin")["pinned"] is False
    assert after("dismiss")["status"] == "dismissed"


@pytest.mark.parametrize("action", ["keep", "dismiss", "pin"])
def test_a_verdict_on_history_or_on_nothing_is_refused(client, ids, action):
    before = listed(client)
    assert tend(client, step(action, ids["replaced"])).status_code == 409
    assert tend(client, step(action, "m-000000")).status_code == 404
    assert tend(client, step(action, "")).status_code == 400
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
