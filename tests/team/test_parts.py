"""A call past the server's size limit arrives in parts, once, and holds up no other."""

import random

import pytest

from tests.clients.support import added, command, hook, stored, turn
from tests.team.laptops import as_json, office, transcript, unhurried
from waggle import Settings, WaggleError
from waggle.clients.hooks.backlog import store_all
from waggle.clients.remote.server import NoAnswerError, ProxyLimitError, TeamServer
from waggle.web.team import hook_calls

__all__ = ["office", "unhurried"]

LIMIT = 4000
PASTED = "We chose Kafka for events.\n" + "\n".join(
    f"行 {n}: “served” in {n} ms" for n in range(1200)
)


def on_the_server(team):
    return stored(team.tenants.open("acme"), "shop")


def failing(monkeypatch, fault):
    """Passes each request and the real way to send it to `fault`."""
    send = TeamServer._call_once
    monkeypatch.setattr(
        TeamServer, "_call_once", lambda s, to, body: fault(to, body, lambda: send(s, to, body))
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_turn_is_stored_whole_and_once_whichever_requests_fail(office, monkeypatch, seed):
    team, ada, _ = office(max_payload_bytes=LIMIT)
    chance, lost = random.Random(seed), []

    def lossy(address, body, send):
        is_last = body.startswith(b'{"parts"')
        if chance.random() < 0.05:
            lost.append("request")
            raise NoAnswerError("The request was lost.")
        answer = send()
        if chance.random() < 0.05 or (is_last and "result" not in lost):
            lost.append("result" if is_last else "reply")
            raise NoAnswerError("The reply was lost.")
        return answer

    with ada():
        hook("prompt", prompt=PASTED)
        failing(monkeypatch, lossy)
        with pytest.raises(WaggleError):
            hook("stop", last_assistant_message="Read.")
        for _ in range(30):
            try:
                store_all(Settings.load())
            except NoAnswerError:
                continue
    assert "result" in lost
    assert on_the_server(team) == [PASTED, "Read."]


def test_parts_suit_a_proxy_that_takes_less_and_a_server_that_restarts(office, monkeypatch):
    team, ada, _ = office()
    restarts = [True]

    def proxy(address, body, send):
        if len(body) > LIMIT:
            raise ProxyLimitError("413")
        if body.startswith(b'{"parts"') and restarts and restarts.pop():
            return {"questions": {}}
        return send()

    failing(monkeypatch, proxy)
    with ada():
        turn(PASTED, "Read.")
    assert (on_the_server(team), restarts) == ([PASTED, "Read."], [])


def test_ingest_import_and_tools_go_in_parts_too(office):
    team, ada, _ = office(max_payload_bytes=LIMIT)
    with ada(key=team.key(name="ada")):
        past = transcript(ada.home / "past.jsonl", ada.clone, (PASTED, "Read."))
        assert [as_json("ingest", past)["messages"] for _ in range(2)] == [2, 0]
        assert as_json("remember", "Logs are kept", "--reason", "long " * LIMIT)["id"]
        command("export", "all.abhi")
        assert (ada.clone / "all.abhi").stat().st_size > LIMIT
        command("import", "all.abhi", "--project", "copy")
    assert stored(team.tenants.open("acme"), "copy") == [PASTED, "Read."]


@pytest.mark.parametrize("fault", [WaggleError("Refused."), RuntimeError("A bug")])
def test_a_turn_that_is_never_taken_holds_up_no_other(office, monkeypatch, fault):
    _, ada, _ = office()
    deliver = hook_calls.deliver

    def picky(waggle, turns, **options):
        if "poison" in turns[0].prompt:
            raise fault
        return deliver(waggle, turns, **options)

    monkeypatch.setattr(hook_calls, "deliver", picky)
    with ada():
        turn("This one is poison.")
        turn("We chose Kafka for events.", "OK.")
        assert "Kafka" in added("start", session="two")
        assert "could not be stored" in command("doctor").output


def test_nor_does_one_that_always_runs_out_of_time(office, monkeypatch):
    team, ada, _ = office()

    def slow(address, body, send):
        if b"poison" in body and "hook_turns" in address:
            raise NoAnswerError("Timed out.")
        return send()

    failing(monkeypatch, slow)
    with ada():
        for prompt in ("This one is poison.", "We chose Kafka for events."):
            with pytest.raises(NoAnswerError):
                turn(prompt, "OK.")
        store_all(Settings.load())
    assert on_the_server(team) == ["We chose Kafka for events.", "OK."]
