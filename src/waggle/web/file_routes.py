"""Export and import of `.abhi` files. A private import never comes here."""

from collections import Counter
from typing import Annotated
from urllib.parse import unquote

from fastapi import APIRouter, Header, Request, Response
from starlette.concurrency import run_in_threadpool

from waggle.engine import Selection
from waggle.exchange.archive import export_bytes, import_bytes
from waggle.web import schemas
from waggle.web.access import Caller, Granted, GuardedRoute

EXPANSION = 4
"""A file may expand to this many times the largest upload, since tenants share the memory."""

router = APIRouter(prefix="/api/graph", route_class=GuardedRoute)


@router.post("/export")
def export_file(waggle: Caller, asked: schemas.Export) -> Response:
    written = export_bytes(waggle, Selection(asked.project), passphrase=asked.passphrase)
    return Response(written.data, media_type="application/octet-stream")


@router.post("/import", tags=["write", "upload"])
async def import_file(
    access: Granted,
    request: Request,
    into: str = "",
    dry_run: bool = False,
    x_passphrase: Annotated[str, Header()] = "",
) -> schemas.Receipt:
    """The body is the file. The passphrase is percent-encoded, and in no address that is logged."""
    data, passphrase = await request.body(), unquote(x_passphrase)
    most = EXPANSION * access.file_bytes
    receipt = await run_in_threadpool(
        import_bytes,
        access.waggle,
        data,
        passphrase=passphrase,
        into=into,
        dry_run=dry_run,
        most_expanded=most,
    )
    return schemas.Receipt(
        projects=list(receipt.projects),
        added=receipt.added.get("memory", 0),
        updated=receipt.updated.get("memory", 0),
        unchanged=receipt.unchanged.get("memory", 0),
        skipped=Counter(each.why for each in receipt.skipped),
        notices=list(receipt.notices),
    )
