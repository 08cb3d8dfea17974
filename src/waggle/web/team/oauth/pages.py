"""Plain pages with no script. They are built as trees, so a client's words are always text."""

from base64 import b64encode
from hashlib import sha256
from pathlib import Path
from xml.etree.ElementTree import Element, tostring

from starlette.requests import Request
from starlette.responses import HTMLResponse

from waggle.web.team.oauth.texts import Texts

_STYLE = Path(__file__).with_suffix(".css").read_text(encoding="utf-8")
_STYLE_DIGEST = b64encode(sha256(_STYLE.encode()).digest()).decode()
# No form-action, which browsers also apply to the client's own redirects after ours, and no
# opener policy, which would cut a pop-up off from the client that opened it.
_HEADERS = {
    "Content-Security-Policy": (
        f"default-src 'none'; style-src 'sha256-{_STYLE_DIGEST}'; base-uri 'none'; "
        "frame-ancestors 'none'"
    ),
    "X-Frame-Options": "DENY",
    "X-Content-Type-Options": "nosniff",
    # With no-referrer, a browser would give the form's origin as null.
    "Referrer-Policy": "same-origin",
}


def tag(kind: str, /, *children: Element | str | None, **attributes: str | bool) -> Element:
    """Makes an element. `class_` is `class`, `aria_label` is `aria-label`, and false is absent."""
    element = Element(kind)
    for name, value in attributes.items():
        if value is not False:
            element.set(name.rstrip("_").replace("_", "-"), "" if value is True else value)
    for child in children:
        if isinstance(child, Element):
            element.append(child)
        elif child and len(element):
            element[-1].tail = child
        elif child:
            element.text = child
    return element


def texts_for(request: Request) -> Texts:
    return Texts.preferred(request.headers.get("accept-language", ""))


def facts(*rows: tuple[str, str]) -> Element:
    """Lists names and values, and leaves out the rows that have no value."""
    pairs = ((tag("dt", name), tag("dd", tag("bdi", value))) for name, value in rows if value)
    return tag("dl", *(each for pair in pairs for each in pair))


def key_field(t: Texts, hint: str, problem: str) -> Element:
    return tag(
        "div",
        tag("label", t("key"), for_="key"),
        tag(
            "input",
            id="key",
            name="key",
            type="password",
            autocomplete="current-password",
            required=True,
            autofocus=bool(problem),
            aria_invalid="true" if problem else False,
            aria_describedby="problem hint" if problem else "hint",
        ),
        tag("p", t(problem), id="problem", role="alert") if problem else None,
        tag("p", t(hint), id="hint", class_="hint"),
    )


def page(t: Texts, title: str, *content: Element | None, status: int = 200) -> HTMLResponse:
    head = tag(
        "head",
        tag("meta", charset="utf-8"),
        tag("meta", name="viewport", content="width=device-width, initial-scale=1"),
        tag("title", f"{t(title)} · Waggle"),
        tag("style", _STYLE),
    )
    main = tag("main", tag("p", "Waggle", class_="brand"), tag("h1", t(title)), *content)
    html = tag("html", head, tag("body", main), lang=t.language)
    text = tostring(html, encoding="unicode", method="html")
    return HTMLResponse(f"<!doctype html>{text}", status, _HEADERS)


def failure_page(t: Texts, cause: str, status: int, link: Element | None = None) -> HTMLResponse:
    said = tag("p", cause, class_="note", lang="en")
    return page(t, "failure.title", tag("p", t("failure.help")), said, link, status=status)
