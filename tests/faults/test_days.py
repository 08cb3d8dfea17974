"""Dates that are shown and typed are the person's day, and a date alone never shifts."""

import os
from datetime import UTC, date, datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.clients.support import command, write
from tests.faults.ways import TeamMcp, every_way_to
from tests.support import run, say, texts
from waggle.model.times import PERSONS_ZONE, day_of, parse_time
from waggle.model.zones import own_zone, zone_named
from waggle.recall.periods import find_period

pytestmark = pytest.mark.skipif(os.name == "nt", reason="a test cannot change the zone on Windows")

LOS_ANGELES, NEW_YORK = "America/Los_Angeles", "America/New_York"
ZONES = [LOS_ANGELES, NEW_YORK, "UTC", "Asia/Kolkata", "Pacific/Kiritimati", "Europe/London"]
EVENING = "2026-11-03T02:30:00Z"  # 18:30 on 2 November in Los Angeles
DECIDED = "We decided to store orders in Postgres."


@every_way_to("reads")
def test_an_evening_is_shown_on_its_own_day(way, waggle, live_in):
    live_in(LOS_ANGELES)
    say(waggle, DECIDED, at=EVENING)
    shown = " ".join(each for each in way.reads("orders Postgres") if isinstance(each, str))
    assert "· 2026-11-03" not in shown
    assert "· 2026-11-02" in shown or not shown


def test_typed_dates_and_hours_are_the_persons(waggle, live_in):
    live_in(LOS_ANGELES)
    say(waggle, DECIDED, at=EVENING)
    for typed, found in {
        "2026-11-02": True,
        "2 November 2026": True,
        "2026-11-01": False,
        "2026-11-02 18:31": True,
        "2 Nov 2026 6:29pm": False,
        "2026-11-02T18:31Z": False,
    }.items():
        assert ("Postgres" in command("search", "orders", "--as-of", typed).stdout) == found, typed
    assert "Postgres" in command("changes", "--since", "2026-11-02 18:00").stdout
    # A program's hour without an offset is UTC, and so is the stored time.
    assert texts(waggle.search("orders", as_of="2026-11-02T18:31")) == []
    assert waggle.memories()[0].valid_from.isoformat() == "2026-11-03T02:30:00+00:00"


def test_the_vault_has_the_persons_day(waggle, live_in, tmp_path):
    live_in(LOS_ANGELES)
    say(waggle, DECIDED, at=EVENING)
    command("export-markdown-vault", "--root-path", tmp_path / "vault")
    (note,) = (tmp_path / "vault").rglob("*.md")
    assert "2026-11-02T18:30:00-08:00" in note.read_text(encoding="utf-8")


@pytest.mark.parametrize("written_in", [NEW_YORK, "UTC", "Asia/Tokyo"])
def test_a_records_date_never_shifts(waggle, live_in, written_in):
    record = "# Queue\n\nDate: 2020-10-01\n\nStatus: Accepted\n\n## Decision\n\nJobs use Celery.\n"
    live_in(written_in)
    command("ingest", write(Path("adr/0001-queue.md"), record))
    for zone in ZONES:
        live_in(zone)
        assert "2020-10-01" in command("list").stdout
        assert texts(waggle.search("Celery", as_of="2020-10-01"))
        assert not texts(waggle.search("Celery", as_of="2020-09-30")), zone


@pytest.mark.parametrize("way", [TeamMcp], indirect=True)
def test_a_team_server_answers_in_the_laptops_day(way, waggle):
    say(waggle, DECIDED, at=EVENING, project="shop")
    team = {"WAGGLE_URL": way.team.url, "WAGGLE_API_KEY": way.key}
    asked = ("search", "orders", "-p", "shop", "--as-of", "2026-11-02")
    assert "· 2026-11-02" in run(*asked, TZ=LOS_ANGELES, **team).stdout
    assert "Postgres" not in run(*asked, TZ="Asia/Tokyo", **team).stdout


@pytest.mark.parametrize("zone", [*ZONES, "JST-9", "<-03>3"])
def test_a_laptop_names_its_zone(live_in, zone):
    live_in(zone)
    moment = datetime.now(UTC)
    assert moment.astimezone(zone_named(own_zone())).utcoffset() == moment.astimezone().utcoffset()


@given(st.text(max_size=200) | st.sampled_from(["../../etc/passwd", "/etc", "+99", "America"]))
def test_any_header_is_a_zone_or_none(header):
    datetime.now(zone_named(header))


def test_a_named_day_follows_the_clocks_of_its_season(live_in):
    live_in(NEW_YORK)
    winter = datetime(2026, 12, 1, 1, tzinfo=UTC)
    starts = [find_period(each, winter, lambda: winter).start for each in ("yesterday", "4 July")]
    assert [each.isoformat() for each in starts] == [
        "2026-11-29T00:00:00-05:00",
        "2026-07-04T00:00:00-04:00",
    ]


@given(
    st.dates(date(1950, 1, 1), date(2100, 1, 1)),
    st.sampled_from(ZONES),
    st.sampled_from(ZONES),
    st.integers(1, 22 * 3600),
)
def test_a_day_holds_its_moments_in_every_zone(day, writer, reader, seconds):
    token = PERSONS_ZONE.set(ZoneInfo(writer))
    try:
        start, end = (parse_time(str(day), "", end_of_day=each) for each in (False, True))
        moment = (start + timedelta(seconds=seconds, microseconds=1)).astimezone(UTC)
        assert start < moment < end
        assert day_of(moment) == day
        PERSONS_ZONE.set(ZoneInfo(reader))
        assert day_of(start) == day
    finally:
        PERSONS_ZONE.reset(token)
