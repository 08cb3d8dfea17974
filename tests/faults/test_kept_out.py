"""Nothing said in a pause or in an excluded project is stored, whoever passes it on."""

from contextlib import ExitStack

import pytest

from tests.clients.support import command, stored
from tests.faults.ways import TeamMcp
from tests.support import files_holding, over_stdio, say
from waggle import Waggle
from waggle.model.times import now

SECRET = "We decided to acquire Zorblax in March."
STOPS = pytest.mark.parametrize(
    ("stop", "go_on", "why"),
    [
        (["pause"], ["resume"], "paused"),
        (["exclude"], ["exclude", "--undo"], "excluded"),
        (["exclude", "SHOP"], ["exclude", "SHOP", "--undo"], "excluded"),
    ],
)


@STOPS
@pytest.mark.anyio
@pytest.mark.parametrize("with_team", [False, True])
async def test_a_server_that_is_running_stops_and_goes_on(
    waggle, home, stop, go_on, why, with_team
):
    with ExitStack() as running:
        way = with_team and TeamMcp(waggle, running)
        team = {"WAGGLE_URL": way.team.url, "WAGGLE_API_KEY": way.key} if way else {}
        async with over_stdio(WAGGLE_TOOLS="all", **team) as tools:
            await tools("prime_context")
            command(*stop)
            dated = [{"role": "user", "text": SECRET, "timestamp": "2026-03-10"}]
            for tool, arguments in [
                ("observe_conversation", {"user_message": SECRET, "assistant_response": "OK."}),
                ("observe_conversation", {"messages": dated, "project": "another"}),
                ("decompose_and_store", {"content": SECRET}),
            ]:
                data, text = await tools.both_forms(tool, **arguments)
                assert data["stored_messages"] == 0
                assert why in text
            assert files_holding(home, "Zorblax") == []
            command(*go_on)
            assert (await tools("observe_conversation", user_message=SECRET))["stored_messages"]


@STOPS
def test_python_stops_and_goes_on(store, stop, go_on, why):
    with Waggle() as waggle:
        command(*stop)
        assert why in say(waggle, SECRET).notices[0]
        assert stored(waggle) == []
        command(*go_on)
        assert say(waggle, SECRET).stored_messages == 1


def test_an_excluded_project_is_kept_out_when_it_is_named_from_elsewhere(store, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    with Waggle() as inside, Waggle(folder=elsewhere) as outside:
        inside.remember("Orders are in Postgres.")
        command("exclude")
        for name in ("shop", "Shop", str(tmp_path / "shop"), "../shop"):
            assert say(outside, SECRET, project=name).stored_messages == 0
        assert say(outside, SECRET).stored_messages == 1


def test_what_was_said_in_a_pause_stays_out_after_it(store):
    command("pause")
    during = now()
    command("resume")
    with Waggle() as waggle:
        assert "paused" in say(waggle, SECRET, at=during).notices[0]
        assert stored(waggle) == []
