"""What a laptop's hooks and commands call. Each takes its project as `?project=`."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

from fastapi import APIRouter, Depends
from pydantic import AwareDatetime, BaseModel

from waggle.engine import SecretTracker, deliver, inputs, open_work, take_report
from waggle.exchange.transcripts.turns import storable_together
from waggle.model.records import Position, Verdict
from waggle.model.turns import Turn
from waggle.replies import injection, reads, reviewing
from waggle.web.access import Caller, GuardedRoute


async def _project(project: str = "") -> None:
    """Only describes the parameter. The caller's engine already has it as its default project."""


router = APIRouter(prefix="/api/hooks", route_class=GuardedRoute, dependencies=[Depends(_project)])


Progress = Mapping[str, Mapping[str, Any]]
"""By a memory's id, how far the work on its branch has come."""


class Prompt(BaseModel):
    query: str
    shown: set[str] = set()
    with_nearest: bool = False


class Files(BaseModel):
    paths: list[str]
    shown: set[str] = set()


class Injection(BaseModel):
    text: str
    ids: list[str]
    waiting_turns: int = 0
    has_more_for_files: bool = False
    branches: Progress = {}


class Stored(BaseModel):
    ids: list[str]
    notice: str = ""
    branches: Progress = {}


class BranchNews(BaseModel):
    branches: Progress


class Judgement(BaseModel):
    verdict: Verdict
    ids: list[str]


class Report(BaseModel):
    data: dict[str, Any]
    text: str


class Listing(BaseModel):
    include_superseded: bool = False


class FinishedTurn(BaseModel):
    client: str
    session_id: str
    id: str
    prompt: str
    asked_at: AwareDatetime
    reply: str
    answered_at: AwareDatetime
    capture: bool = True
    began_on: Position | None = None
    ended_on: Position | None = None
    scripted: bool = False
    rewound: bool = False


@router.post("/brief")
def hook_brief(waggle: Caller) -> Injection:
    return Injection(**injection.brief(waggle)._asdict(), branches=open_work(waggle))


@router.post("/matches")
def hook_matches(waggle: Caller, prompt: Prompt) -> Injection:
    found = injection.matches(waggle, prompt.query, prompt.shown, with_nearest=prompt.with_nearest)
    return Injection(**found._asdict())


@router.post("/files")
def hook_files(waggle: Caller, files: Files) -> Injection:
    return Injection(**injection.behind_files(waggle, files.paths, files.shown)._asdict())


@router.post("/turns", tags=["write"])
def hook_turn(waggle: Caller, turn: FinishedTurn) -> Stored:
    prompt, reply = storable_together([turn.prompt, turn.reply], SecretTracker().clean)
    checked: dict[str, Any] = {"id": inputs.name(turn.id, "id"), "prompt": prompt, "reply": reply}
    whole = Turn(folder="", **{key: each for key, each in turn if key != "capture"} | checked)
    stored = reviewing.delivered(deliver(waggle, [whole], capture=turn.capture))
    return Stored(**stored._asdict(), branches=open_work(waggle))


@router.post("/branches", tags=["write"])
def hook_branches(waggle: Caller, news: BranchNews) -> Stored:
    take_report(waggle, news.branches)
    return Stored(ids=[])


@router.post("/list")
def command_list(waggle: Caller, asked: Listing) -> Report:
    memories = waggle.memories(include_superseded=asked.include_superseded)
    return Report(**asdict(reads.list_reply(memories, waggle.choose().notices)))


@router.post("/stats")
def command_stats(waggle: Caller) -> Report:
    return Report(**asdict(reads.statistics_reply(waggle.statistics())))


@router.post("/review")
def command_review(waggle: Caller) -> Report:
    return Report(**asdict(reviewing.inbox_reply(waggle.inbox())))


@router.post("/verdict", tags=["write"])
def command_verdict(waggle: Caller, given: Judgement) -> Report:
    outcome = waggle.give_verdict(given.verdict, given.ids)
    return Report(**asdict(reviewing.verdict_reply(given.verdict, outcome)))
