from concurrent.futures import ThreadPoolExecutor

import pytest

CALLERS = 12


@pytest.fixture
def race(start_team, waggle):
    """Runs one request from many callers at once, half of them on each of two servers."""
    servers = [start_team(), start_team()]
    key = servers[0].key(waggle.tenant)

    def run(request):
        with ThreadPoolExecutor(CALLERS) as pool:
            return list(pool.map(lambda n: request(servers[n % 2], key, n), range(CALLERS)))

    return run


def test_racing_corrections_leave_one_current_memory(race, waggle):
    first = waggle.remember("The limit is 1.", project="shop").memory.id
    replies = race(
        lambda team, key, n: team.call(key, "update_node", node_id=first, content=f"It is {n + 2}.")
    )
    (holding,) = waggle.memories(project="shop")
    assert [each["id"] for each in replies if "id" in each] == [holding.id]


def test_racing_applies_of_one_proposal_apply_it_once(race, waggle):
    first = waggle.remember("The limit is 1.", project="shop").memory.id
    proposal = waggle.review(waggle.propose(first, "The limit is 2.").id, approve=True)
    path, body = f"/api/webmcp/proposals/{proposal.id}/apply", {"project_id": "shop"}
    replies = race(lambda team, key, _: team.request(key, "POST", path, json=body).json())
    assert [each["already_applied"] for each in replies].count(False) == 1
    assert [each.content for each in waggle.memories(project="shop")] == ["The limit is 2."]
