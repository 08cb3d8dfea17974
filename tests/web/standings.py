"""A project with every standing, written past capture so that no model's judgment matters.

The browser's tests use it too, in apps/mcp/graph-ui/e2e.
"""

import random
from contextlib import suppress
from dataclasses import replace

from tests.branches.support import Repo
from waggle.engine.branches.progress import BranchProgress
from waggle.engine.write import standing, transitions
from waggle.model.errors import WaggleError
from waggle.model.passages import IndexPartition
from waggle.model.records import LASTING_CHANCE, Evidence, Memory, Message, new_id


def notice(waggle, content, challenging=None):
    def work(editor):
        project = waggle.finder.choose(editor.tx, "").saved(editor.tx)
        began = (editor.now, editor.now)
        noticed = editor.add(
            Memory(new_id("m"), project.id, "fact", content, "captured", *began, standing="noticed")
        )
        if challenging:
            transitions.challenge(editor, noticed, challenging)
        return noticed

    return waggle.edit(work)


def fill(waggle):
    """Returns the memories' ids by their part in the story."""

    def state(content, **options):
        return waggle.remember(content, **options).memory

    story = {
        "pinned": state("Releases ship on Tuesdays."),
        "challenged": state("Staging uses port 8100."),
        "holds again": state("Jobs wait in Redis."),
        "replaced": state("Orders live in MySQL."),
        "noticed": notice(waggle, "Leave the footer alone today."),
        "reworded": notice(waggle, "ok postgres it is"),
    }
    story["challenger"] = notice(waggle, "Try 8200 for now.", story["challenged"])
    story["dismissed"] = state("Kafka carries the queue.", supersedes=[story["holds again"].id])
    story["replacement"] = state("Orders live in Postgres.", supersedes=[story["replaced"].id])
    ids = {part: memory.id for part, memory in story.items()}
    waggle.edit(lambda editor: standing.give_way(editor, ids["reworded"], ids["replacement"]))
    waggle.pin([ids["pinned"]])
    waggle.dismiss([ids["dismissed"]])
    return ids


def wander(waggle, steps):
    """Seeded verdicts of every kind, so that they meet relations in unforeseen ways."""
    chance = random.Random(0)
    known = [waggle.remember("The first claim").memory]

    def pick():
        return chance.choice(known[-8:]).id

    def challenge():
        holding = waggle.memories()[:6]
        known.append(notice(waggle, f"Maybe {chance.random()}", chance.choice([None, *holding])))

    def relate():
        waggle.link(pick(), chance.choice(["updates", "contradicts", "depends_on"]), pick())

    changes = [
        *[lambda: known.append(waggle.remember(f"Claim {chance.random()}").memory)] * 2,
        *(challenge, challenge, relate, relate, relate),
        *[lambda: waggle.dismiss([pick()])] * 2,
        lambda: waggle.keep([pick()]),
        lambda: waggle.pin([pick()]),
        lambda: waggle.forget(pick()),
    ]
    for _ in range(steps):
        with suppress(WaggleError):
            chance.choice(changes)()


def fill_inbox(waggle):
    """Makes the working folder a repository, with one question of each kind in the inbox."""

    def state(content, **options):
        return waggle.remember(content, **options).memory

    repo = Repo.new(".")
    state("Retries are limited to three.", anchors=["jobs.py:1-1"])
    repo.commit("jobs.py", "import rq\n")
    notice(waggle, "Try 8200 for now.", state("Staging uses port 8100."))
    notice(waggle, "Leave the footer alone today.")
    waggle.link(state("Prices are in euros.").id, "contradicts", state("Prices are in yen.").id)
    waggle.propose(state("Logs are kept a week.").id, "Logs are kept a month.", agent_id="codex")
    for project in ("", "blog", "docs"):
        state("Never force-push.", node_type="constraint", project=project)
    # A branch of a clone that is gone: git cannot tell what became of it.
    gone = BranchProgress("spike", 1.0, ("0" * 40,), state="unknown")
    lost = state("Mail goes out through Postfix.")
    waggle.edit(lambda editor: editor.change(lost, gone.put_on(lost)))


def chores(waggle, each):
    """Two conversations, with so many noticed memories each, numbered from the most promising."""

    def work(editor):
        project = waggle.finder.choose(editor.tx, "").saved(editor.tx)
        partition = IndexPartition(project.id, "message")
        for number in range(1, 2 * each + 1):
            words, session = f"Chore {number} can wait.", "monday" if number <= each else "friday"
            for role, text in (("user", f"Well. {words}"), ("assistant", "Noted.")):
                said = Message(project.id, session, f"{role}-{number}", role, text, editor.now)
                editor.tx.put_messages([said])
                editor.tx.add_passages(partition, editor.message_passages(said))
            quote = Evidence(
                session, f"user-{number}", 6, 6 + len(words), words, "user", editor.now
            )
            chore = Memory(new_id("m"), project.id, "fact", words, "captured", *[editor.now] * 2)
            promise = {LASTING_CHANCE: 1 / number}
            editor.add(replace(chore, standing="noticed", evidence=(quote,), metadata=promise))

    waggle.edit(work)
