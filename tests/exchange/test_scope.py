"""Where a memory holds survives the store and `.abhi` files."""

from dataclasses import replace

from tests.exchange.support import exported, open_at
from waggle.exchange.archive import import_bytes
from waggle.replies.json_shapes import memory_json


def test_paths_and_a_branch_survive_the_store_and_a_file(waggle, tmp_path):
    plain = waggle.remember("The timeout is 5 seconds").memory
    scoped = replace(plain, applies_to=("**/*.tsx", "apps/web"), branch="spike")
    waggle.edit(lambda editor: editor.change(plain, scoped))
    with open_at(tmp_path / "other.db") as other:
        import_bytes(other, exported(waggle))
        shown = memory_json(other.read(lambda tx: tx.memories([plain.id]))[plain.id])
    assert (shown["applies_to"], shown["branch"]) == (["**/*.tsx", "apps/web"], "spike")
    assert not {"personal", "applies_to", "branch"} & memory_json(plain).keys()
