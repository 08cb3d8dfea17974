"""`move-project` on a team's server."""

from dataclasses import asdict
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from waggle.replies.receipts import moved_reply
from waggle.web.access import Caller, GuardedRoute

router = APIRouter(prefix="/api", route_class=GuardedRoute)


class Report(BaseModel):
    data: dict[str, Any]
    text: str


class Move(BaseModel):
    old: str
    new: str = ""
    """Left out, it is the caller's `folder`."""
    dry_run: bool = False


# A merge cannot be undone, so it is not for every key that may write.
@router.post("/admin/move-project", tags=["admin", "write"])
def move(waggle: Caller, asked: Move) -> Report:
    moved = waggle.move_project(asked.old, asked.new, dry_run=asked.dry_run)
    return Report(**asdict(moved_reply(moved)))
