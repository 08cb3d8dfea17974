"""A project of 400 memories, for the tests of Graph Studio in apps/mcp/graph-ui/e2e."""

import random
from typing import get_args

from tests.web.standings import notice
from waggle.engine.write import transitions
from waggle.model.records import Memory, NodeType, new_id

PLAIN_RELATIONS = ("depends_on", "part_of", "derived_from", "relates_to", "similar_to")


def fill(waggle):
    """Items 12 to 389 are linked by the dozen, and the next few have a status."""
    chance, types = random.Random(1), get_args(NodeType)

    def work(editor):
        project = waggle.finder.choose(editor.tx, "").saved(editor.tx)

        def item(number):
            words = (types[number % len(types)], f"Item {number}: a setting.", "stated")
            return editor.add(Memory(new_id("m"), project.id, *words, editor.now, editor.now))

        items = [item(number) for number in range(399)]
        for number in range(12, 390):
            other = items[number - 1 - chance.randrange(number % 12 or number)]
            editor.relate(items[number], chance.choice(PLAIN_RELATIONS), other)
        transitions.dispute(editor, items[390], items[391])
        transitions.supersede(editor, items[392], items[393])
        return items

    items = waggle.edit(work)
    waggle.pin([items[394].id])
    notice(waggle, "Perhaps otherwise.", items[395])
