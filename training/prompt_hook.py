"""Counts how often the prompt hook speaks on the real conversations, and lists what it says.

Usage: python -m training.prompt_hook DATA FILE [--no-agent]

After each conversation its labelled core facts are stored, as an agent would, unless `--no-agent`.
FILE gets each prompt with the memories added to it, a JSON object a line, for a judge to read.
"""

import json
import sys
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path
from tempfile import TemporaryDirectory

from training.members import hold_out
from training.outcomes import Labelled, real_set
from training.real import Json
from waggle import NewMessage, Settings, Waggle
from waggle.embedding.loader import ModelLoader, load_model
from waggle.engine import may_settle
from waggle.replies import injection
from waggle.settings import DEFAULT_MODEL
from waggle.text.tokens import estimate_tokens


def _store_facts(waggle: Waggle, project: Labelled, said: set[str], ids: dict[str, str]) -> None:
    for fact in project.facts:
        if fact["weight"] == "core" and fact["key"] not in ids and said & set(fact["messages"]):
            old = [f["key"] for f in project.facts if f["replaced_by"] == fact["key"]]
            held = {each.id for each in waggle.memories()} if old else set()
            replaced = [ids[key] for key in old if ids.get(key) in held]
            ids[fact["key"]] = waggle.remember(fact["text"], supersedes=replaced).memory.id


def prompts_heard(waggle: Waggle, project: Labelled, *, with_agent: bool) -> Iterator[Json]:
    ids: dict[str, str] = {}
    for _, group in groupby(project.messages, lambda each: each["session_id"]):
        session, shown = list(group), set(injection.brief(waggle).ids)
        for message in (each for each in session if each["role"] == "user"):
            prompt, asks = message["text"], may_settle(message["text"])
            found = injection.matches(waggle, injection.query_of(prompt), shown, with_nearest=asks)
            shown.update(found.ids)
            added = [waggle.history(each).memory.content for each in found.ids]
            tokens = estimate_tokens(found.text)
            heard = {"project": project.name, "id": message["id"], "prompt": prompt}
            yield heard | {"asks_to_store": asks, "added": added, "tokens": tokens}
        waggle.observe([NewMessage(**each) for each in session])
        if with_agent:
            _store_facts(waggle, project, {each["id"] for each in session}, ids)


def main(data: Path, listed: Path, models: ModelLoader, *, with_agent: bool) -> None:
    heard: list[Json] = []
    for project in real_set(data):
        hold_out(project.fold)
        with TemporaryDirectory() as folder:
            settings = Settings(db_path=Path(folder, "run.db"), project=project.name)
            with Waggle(settings, folder=None, models=models) as waggle:
                heard += prompts_heard(waggle, project, with_agent=with_agent)
    spoken = [each for each in heard if each["added"]]
    lines = (json.dumps(each, ensure_ascii=False) for each in spoken)
    listed.write_text("\n".join(lines), encoding="utf-8")
    print(f"Of {len(heard)} prompts, {len(spoken)} got memories:", end=" ")
    print(f"{sum(len(each['added']) for each in spoken)} lines in all.")
    print(f"{sum(each['asks_to_store'] for each in heard)} got the request to store.")
    print(f"The memories add {sum(e['tokens'] for e in heard) / len(heard):.0f} tokens a prompt.")


if __name__ == "__main__":
    loader = ModelLoader(lambda: load_model(DEFAULT_MODEL))
    main(Path(sys.argv[1]), Path(sys.argv[2]), loader, with_agent="--no-agent" not in sys.argv)
