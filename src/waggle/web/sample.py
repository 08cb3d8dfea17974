"""Writes `sample.toml` into a store."""

import tomllib
from importlib.resources import files

from waggle.engine import Waggle, write_story

PROJECT = "waggle-webmcp"


def fill(waggle: Waggle) -> None:
    story = tomllib.loads(files(__package__).joinpath("sample.toml").read_text(encoding="utf-8"))
    known = write_story(waggle, PROJECT, story["conversations"])
    for change in story["proposals"]:
        proposal = waggle.propose(
            known[change["memory"]].id,
            change["content"],
            reason=change["reason"],
            agent_id=f"{waggle.actor} agent",
        )
        if change.get("applied"):
            waggle.review(proposal.id, approve=True)
            waggle.apply(proposal.id)
