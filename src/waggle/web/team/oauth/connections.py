"""`/connections`: the page on which a person sees and revokes the grants of their key."""

import hmac
import re
import time
from datetime import datetime
from xml.etree.ElementTree import Element

from starlette.requests import Request
from starlette.responses import Response

from waggle.engine import Admin, grants
from waggle.model.team import ApiKey, Grant
from waggle.web.team.oauth.pages import facts, key_field, page, tag, texts_for
from waggle.web.team.oauth.provider import Provider
from waggle.web.team.oauth.sign_in import SignIn
from waggle.web.team.oauth.texts import Texts

_TICKET_SECONDS = 600
_TICKET = re.compile(r"(k-[0-9a-f]{12})\.([0-9]{1,12})\.[0-9a-f]{64}")


def _ticket(key: ApiKey, until: int) -> str:
    """Stands in for the key on this page alone, so that the key is never sent back in a page."""
    signed = f"{key.id}.{until}"
    return f"{signed}.{hmac.digest(key.digest.encode(), signed.encode(), 'sha256').hex()}"


def _key_of(admin: Admin, ticket: str) -> ApiKey | None:
    form = _TICKET.fullmatch(ticket)
    if not form or int(form[2]) < time.time() or not (key := admin.key(form[1])):
        return None
    return key if hmac.compare_digest(ticket, _ticket(key, int(form[2]))) else None


def _when(moment: datetime | None) -> str:
    return f"{moment:%Y-%m-%d %H:%M} UTC" if moment else ""


def _section(t: Texts, grant: Grant) -> Element:
    name = grant.request.client_name or t("unnamed")
    return tag(
        "section",
        tag("h2", name),
        facts(
            (t("consent.host"), grant.request.host),
            (t("apps.may"), "\n".join(t(each) for each in grant.request.scopes)),
            (t("apps.since"), _when(grant.created_at)),
            (t("apps.renewed"), _when(grant.renewed_at)),
        ),
        tag("button", t("apps.revoke", name=name), name="revoke", value=grant.id),
    )


def _asking(t: Texts, problem: str = "") -> Response:
    button = tag("div", tag("button", t("apps.show"), class_="primary"), class_="buttons")
    form = tag("form", key_field(t, "apps.hint", problem), button, method="post")
    return page(t, "apps.title", form, status=403 if problem else 200)


async def handle(provider: Provider, sign_in: SignIn, request: Request) -> Response:
    t = texts_for(request)
    if request.method != "POST":
        return _asking(t)
    form = await sign_in.form(request)
    if ticket := str(form.get("ticket", "")):
        key = await provider.run(_key_of, ticket) or "apps.again"
    else:
        key = await sign_in.key(request, form)
    if isinstance(key, str):
        return _asking(t, key)
    known = {each.id: each for each in await provider.run(grants.of_key, key)}
    if revoked := known.pop(str(form.get("revoke")), None):
        await provider.run(grants.revoke, revoked.id, key.id)
    ticket = ticket or _ticket(key, int(time.time()) + _TICKET_SECONDS)
    sections = (_section(t, each) for each in known.values())
    listed = tag("form", tag("input", type="hidden", name="ticket", value=ticket), *sections)
    listed.set("method", "post")
    return page(
        t,
        "apps.title",
        tag("p", t("apps.revoked"), class_="note", role="status") if revoked else None,
        listed if known else tag("p", t("apps.none")),
    )
