"""The brief as the start hook gives it, for the Context page."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, TypeAlias, get_args

from fastapi import APIRouter, Request

from waggle.engine import Omission, brief_contents, places, standing_in
from waggle.model.loaded import LoadedFile
from waggle.replies import injection
from waggle.text.tokens import estimate_tokens
from waggle.web import schemas, views
from waggle.web.access import Caller, GuardedRoute

SectionName: TypeAlias = Literal[
    "goals", "constraints", "decisions", "preferences", "open_questions", "facts"
]
_NEW_CONVERSATION = "a new conversation"

router = APIRouter(prefix="/api", route_class=GuardedRoute)


class InstructionFiles(NamedTuple):
    """What the coding clients on this machine load by themselves."""

    clients: Mapping[str, str] = {}
    """Each one's title, by its name."""
    loaded: Callable[[str, str], Sequence[LoadedFile]] = lambda client, folder: ()


class Places(schemas.Shape):
    branch: str
    folder: str
    branches: list[str]
    folders: list[str]
    has_repository: bool
    clients: dict[str, str]


class BriefSection(schemas.Shape):
    name: SectionName
    memories: list[schemas.Memory]


class LeftOut(schemas.Shape):
    cause: Omission
    ids: list[str]


class AgentsBrief(schemas.Shape):
    text: str
    tokens: int
    budget: int
    sections: list[BriefSection]
    conflicts: list[schemas.Relation]
    has_handoff: bool
    left_out: list[LeftOut]


@router.get("/places")
def list_places(waggle: Caller, request: Request, project: str) -> Places:
    found = places(standing_in(waggle, project))
    files: InstructionFiles = request.app.state.instruction_files
    return Places(**found._asdict(), clients=dict(files.clients) if found.top else {})


# A team's server reads `folder` and `branch` as a description of the caller's own checkout.
@router.get("/brief")
def agents_brief(
    waggle: Caller,
    request: Request,
    project: str,
    in_folder: str = "",
    on_branch: str = "",
    client: str = "",
) -> AgentsBrief:
    waggle = standing_in(waggle, project, in_folder, on_branch)
    loaded: Sequence[LoadedFile] = ()
    if client and (here := places(waggle)).top:
        loaded = request.app.state.instruction_files.loaded(client, str(here.top / here.folder))
    found, reply = injection.fitted_brief(waggle, _NEW_CONVERSATION, loaded)
    contents = brief_contents(waggle, found, set(reply.ids))
    shown = {each.id: views.listed(each) for each in contents.shown}
    told = {each["edge"]["id"] for each in reply.data.get("conflicts", ())}
    return AgentsBrief(
        text=reply.text,
        tokens=estimate_tokens(reply.text),
        budget=injection.BRIEF_TOKENS,
        sections=[
            BriefSection(
                name=name,
                memories=[shown[m["id"]] for m in reply.data.get(name, ()) if m["id"] in shown],
            )
            for name in get_args(SectionName)
        ],
        conflicts=[
            views.relation(each.relation) for each in found.conflicts if each.relation.id in told
        ],
        has_handoff=bool(reply.data.get("handoffs")),
        left_out=[
            LeftOut(cause=cause, ids=contents.left_out[cause])
            for cause in get_args(Omission)
            if cause in contents.left_out
        ],
    )
