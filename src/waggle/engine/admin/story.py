"""Writes a scripted story into a store. It bypasses capture, so that it is always the same."""

import re
from collections import defaultdict
from datetime import timedelta
from typing import Any, get_args

from waggle.embedding.encoder import TextEncoder
from waggle.engine.core.editor import Editor
from waggle.engine.core.engine import Engine
from waggle.engine.write import transitions
from waggle.model.passages import IndexPartition
from waggle.model.records import Anchor, Evidence, Memory, Message, Relationship, Role, new_id
from waggle.model.times import now

_MARK = re.compile(r"\[\[(\w+)\|(.*?)\]\]")


def _say(editor: Editor, project_id: str, talk: dict[str, Any]) -> dict[str, list[Evidence]]:
    """Stores the turns, and returns the marked words by the memory that they support."""
    evidence = defaultdict(list)
    for number, marked in enumerate(talk["turns"]):
        role: Role = "assistant" if number % 2 else "user"
        text, at = _MARK.sub(r"\2", marked), editor.now + timedelta(minutes=3 * number)
        message = Message(project_id, talk["name"], str(number + 1), role, text, at)
        editor.tx.put_messages([message])
        editor.tx.add_passages(
            IndexPartition(project_id, "message"), editor.message_passages(message)
        )
        for key, quote in _MARK.findall(marked):
            start = text.index(quote)
            evidence[key].append(
                Evidence(talk["name"], message.id, start, start + len(quote), quote, role, at)
            )
    return evidence


def _relate(editor: Editor, memory: Memory, kind: Relationship, other: Memory) -> None:
    if kind == "updates":
        transitions.supersede(editor, memory, other, automatic=True)
    elif kind == "contradicts":
        transitions.dispute(editor, memory, other, automatic=True)
    else:
        editor.relate(memory, kind, other)


def _write(editor: Editor, project_id: str, talks: list[Any]) -> dict[str, Memory]:
    today = now().replace(microsecond=0)
    known: dict[str, Memory] = {}
    for talk in talks:
        editor.now, editor.actor = today - timedelta(days=talk["days_ago"]), talk["agent"]
        evidence = _say(editor, project_id, talk)
        for key, given in talk["memories"].items():
            editor.now = evidence[key][-1].said_at
            memory = Memory(
                id=new_id("m"),
                project_id=project_id,
                node_type=given["type"],
                content=given["content"],
                origin="captured",
                standing="noticed" if given.get("noticed") else "established",
                valid_from=editor.now,
                created_at=editor.now,
                reason=given.get("reason", ""),
                tags=tuple(given.get("tags", ())),
                session_id=talk["name"],
                agent_id=talk["agent"],
                evidence=tuple(evidence[key]),
                anchors=tuple(map(Anchor, given.get("anchors", ()))),
            )
            known[key] = editor.add(memory)
            for kind in get_args(Relationship):
                for other in given.get(kind, ()):
                    _relate(editor, memory, kind, known[other])
    return known


def write_story(engine: Engine, project: str, talks: list[Any]) -> dict[str, Memory]:
    """Stores conversations in the form of `web/sample.toml`. Returns their memories by key."""

    def work(editor: Editor) -> dict[str, Memory]:
        return _write(editor, engine.finder.choose(editor.tx, project).saved(editor.tx).id, talks)

    return engine.edit(work, TextEncoder(engine.model()))
