"""Writes `sample.toml` into a store."""

import tomllib
from importlib.resources import files

from waggle.engine import Waggle, write_story

PROJECT = "waggle-webmcp"


def fill(waggle: Waggle) -> None:
    story = tomllib.loads(files(__package__).joinpath("sample.toml").read_text(encoding="utf-8"))
    known = write_story(waggle, PROJECT, story["conversations"])
    correction = story["correction"]
    proposal = waggle.propose(
        known[correction["memory"]].id,
        correction["content"],
        reason=correction["reason"],
        agent_id=f"{waggle.actor} agent",
    )
    waggle.review(proposal.id, approve=True)
    waggle.apply(proposal.id)
