import json

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.exchange.support import (
    EXPECTED,
    SAMPLES,
    contents,
    entries,
    exported,
    fill,
    foreign,
    node,
    open_at,
    quoted,
)
from tests.support import texts
from waggle.engine.transfer.exporter import Selection
from waggle.exchange.archive import export_bytes, import_bytes, read_archive
from waggle.model.errors import WaggleError


def test_everything_survives_and_hashes_the_same(waggle, tmp_path):
    fill(waggle)
    data = exported(waggle)
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, data)
        assert contents(other) == contents(waggle)
        assert exported(other) == data
        assert "Retry limit is 5" in texts(other.search("Retry limit is 3", project="shop"))
        said = other.search("Retry limit is 3", project="shop", mode="verbatim").results[0].record
        assert said.superseded


def test_a_project_holds_nothing_of_another(waggle):
    fill(waggle)
    everything = b"".join(entries(export_bytes(waggle, Selection("blog")).data).values())
    assert b"Markdown" in everything
    assert not any(word in everything for word in (b"shop", b"SQLite", b"Retry"))


def test_messages_can_stay_behind_and_words_be_blanked(waggle):
    quoted(waggle, "Acme pays in euros", "Off the record: {}.", tags=["Acme"], reason="Acme asked")
    bare = b"".join(entries(export_bytes(waggle, Selection(messages=False)).data).values())
    assert b"euros" in bare
    assert b"Off the record" not in bare

    data = exported(waggle, redact=["(?i)acme"])
    assert b"acme" not in b"".join(entries(data).values()).lower()
    bundle = read_archive(data).bundle
    (evidence,) = bundle.memories[0].evidence
    assert bundle.messages[0].text[evidence.start : evidence.end] == "[redacted] pays in euros"


def test_other_readers_see_only_their_own_types_and_true_replacements(waggle):
    fill(waggle)
    members = entries(exported(waggle))
    nodes, edges = (
        [json.loads(line) for line in members[name].decode().splitlines()]
        for name in ("nodes.jsonl", "edges.jsonl")
    )
    replaced = {each["target_id"] for each in edges if each["relationship"] == "updates"}
    assert [each["content"] for each in nodes if each["id"] in replaced] == ["Retry limit is 3"]
    assert not {"goal", "constraint"} & {each["node_type"] for each in nodes}


@pytest.mark.parametrize("name", [name for name in EXPECTED if name.endswith(".abhi")])
def test_the_originals_files_arrive_as_written(waggle, name):
    expected = EXPECTED[EXPECTED[name].get("same_graph_as", name)]
    data = (SAMPLES / name).read_bytes()
    import_bytes(waggle, data, passphrase="correct-horse")

    memories, _, _, messages = contents(waggle)
    assert {
        each.id: (each.content, each.node_type, each.project_id, each.holds, len(each.evidence))
        for each in memories.values()
        if len(each.content) <= 300
    } == {
        each["id"]: (
            *(each["content"], each["node_type"], each["project"]),
            *(each["status"] == "current", each["evidence_count"]),
        )
        for each in expected["nodes"]
        if "content" in each and isinstance(each["content"], str)
    }
    assert len(messages) == expected["counts"]["transcripts"]
    assert len(entries(exported(waggle))["edges.jsonl"].splitlines()) == len(expected["edges"])


def test_the_originals_conflicts_keep_their_outcome(waggle):
    import_bytes(waggle, (SAMPLES / "superseded.abhi").read_bytes())
    (conflict,) = waggle.conflicts(project="tidewater")
    assert conflict.target.content == "Source files are indented with tabs."
    found = waggle.search("Forecast responses are always recomputed", project="tidewater")
    assert texts(found)[0] == "Tide tables are cached for 24 hours."


STEPS = st.lists(
    st.tuples(
        st.sampled_from(["add", "add", "correct", "forget", "undo", "contradicts", "depends_on"]),
        st.text(st.characters(codec="utf-8"), min_size=1, max_size=20),
        st.integers(0, 50),
    ),
    max_size=12,
)


def play(waggle, steps):
    for action, text, pick in steps:
        known = waggle.memories(include_superseded=True)
        ids = [each.id for each in known] or ["none"]
        one, other = ids[pick % len(ids)], ids[pick // 7 % len(ids)]
        try:
            if action == "add":
                waggle.remember(text, reason=text[::-1])
            elif action == "correct":
                waggle.update(one, content=text)
            elif action == "forget":
                waggle.forget(one)
            elif action == "undo":
                waggle.restore(one)
            else:
                waggle.link(one, action, other)
        except WaggleError:
            continue


@settings(max_examples=30, suppress_health_check=list(HealthCheck))
@given(STEPS, STEPS)
def test_any_history_survives_and_an_old_file_undoes_none_of_it(tmp_path_factory, before, after):
    folder = tmp_path_factory.mktemp("stores")
    with open_at(folder / "a.db") as one, open_at(folder / "b.db") as other:
        play(one, before)
        old = exported(one)
        import_bytes(other, old)
        assert contents(other) == contents(one)

        play(one, after)
        expected = contents(one)
        import_bytes(one, old)
        assert contents(one) == expected


def test_text_that_packs_like_a_bomb_still_travels():
    data = foreign([node(f"n{number}", "x" * 1_000_000) for number in range(18)])
    assert len(read_archive(data).bundle.memories) == 18
