"""Which project a laptop's folder is, and `move-project`."""

from dataclasses import asdict

from fastapi import APIRouter
from pydantic import BaseModel

from waggle.replies.receipts import moved_reply
from waggle.web.access import Caller, GuardedRoute
from waggle.web.team.hook_routes import Report

router = APIRouter(prefix="/api", route_class=GuardedRoute)


class ChosenProject(BaseModel):
    name: str
    why: str
    notices: list[str]


class Move(BaseModel):
    old: str
    new: str = ""
    """Left out, it is the caller's `folder`."""
    dry_run: bool = False


@router.post("/hooks/project")
def chosen_project(waggle: Caller) -> ChosenProject:
    choice = waggle.choose()
    notices = list(choice.move_notices)
    return ChosenProject(name=choice.project.name, why=choice.why, notices=notices)


# A merge cannot be undone, so it is not for every key that may write.
@router.post("/admin/move-project", tags=["admin", "write"])
def move(waggle: Caller, asked: Move) -> Report:
    moved = waggle.move_project(asked.old, asked.new, dry_run=asked.dry_run)
    return Report(**asdict(moved_reply(moved)))
