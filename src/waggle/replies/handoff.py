"""A handoff as JSON and as a few quoted lines."""

import re
from collections.abc import Iterator, Mapping, Sequence

from waggle.model.handoff import Handoff
from waggle.model.times import local
from waggle.replies.budget import Entry, Page
from waggle.replies.json_shapes import Json
from waggle.replies.lines import DETAIL
from waggle.text.quoting import one_line, shorten
from waggle.text.tokens import estimate_tokens

HEADING = "Where the last conversation stopped"
HANDOFF_TOKENS = 200
_FRAME_TOKENS = 34
"""The heading and the wrapper."""
_SHORTER_FORMS = (110, 70)
_BRANCH_CHARS = 40
_FEWEST_TOKENS_A_PART = 12
# Each part's label, and its share of the room.
PARTS = {
    "began": ("first asked", 2),
    "asked": ("asked", 4),
    "then": ("then", 1.5),
    "summary": ("summary", 20),
    "done": ("done", 5),
    "next": ("next", 4.5),
    "unanswered": ("not answered", 4),
    "files": ("files", 2.5),
}
_MEMORY_ID = re.compile(r"\bm-[0-9a-f]{6,}")
_HAS_AN_END = re.compile(r"""[.!?:;,。！？：、]["')）」]?$""")


def _inline(text: str) -> str:
    """Disarms tags, even escaped ones: capture would read one as the wrapper's end."""
    return one_line(text).replace("&lt;", "‹")


def _joined(name: str, items: Sequence[str]) -> str:
    if name == "files":
        return _inline(", ".join(items))
    # Items of a list have no full stop of their own.
    ended = [each if _HAS_AN_END.search(each) else f"{each};" for each in items[:-1]]
    # With its id, a memory would seem to be in the brief.
    return _MEMORY_ID.sub("(a memory)", _inline(" ".join([*ended, *items[-1:]])))


def _fitted(name: str, items: Sequence[str], room: int) -> str:
    """As many whole items as fit, and a cut one where that leaves much of the room unused."""
    count = len(items)
    while count and estimate_tokens(_joined(name, items[:count])) > room:
        count -= 1
    text = _joined(name, items[:count])
    if name == "files" or count == len(items) or 2 * estimate_tokens(text) > room:
        return text
    text = _joined(name, items[: count + 1])
    while (tokens := estimate_tokens(text)) > room:
        text = shorten(text, len(text) * room // tokens)
    return text


def _line(name: str, text: str) -> str:
    return f"{DETAIL}{PARTS[name][0]}: " + (text if name == "files" else f'"{text}"')


def _shared_out(parts: Mapping[str, Sequence[str]], room: int) -> dict[str, str]:
    """Shares the room out: the parts that need least go first, and pass on what they leave."""

    def need(name: str) -> float:
        return estimate_tokens(_joined(name, parts[name])) / PARTS[name][1]

    texts, waiting = {}, sorted(parts, key=need)
    for at, name in enumerate(waiting):
        share = int(room * PARTS[name][1] / sum(PARTS[each][1] for each in waiting[at:]))
        share -= estimate_tokens(_line(name, "")) + 1
        whole = estimate_tokens(_joined(name, parts[name])) <= share
        if (whole or share >= _FEWEST_TOKENS_A_PART) and (
            text := _fitted(name, parts[name], share)
        ):
            texts[name] = text
            room -= estimate_tokens(_line(name, text)) + 1
    return {name: texts[name] for name in PARTS if name in texts}


def handoff_forms(handoff: Handoff) -> Iterator[Entry]:
    """From the fullest form to the shortest."""
    branch = _inline(shorten(handoff.branch, _BRANCH_CHARS))
    when = f"{DETAIL}when: {local(handoff.at):%Y-%m-%d %H:%M}" + f", on {branch}" * bool(branch)
    folder = _inline(shorten(handoff.folder, _BRANCH_CHARS))
    when += f", in {folder}" * bool(folder)
    known: Json = {"session_id": handoff.session_id, "at": handoff.at.isoformat()}
    known |= {"branch": handoff.branch} if handoff.branch else {}
    known |= {"folder": handoff.folder} if handoff.folder else {}
    parts = handoff.progress._asdict() | {"files": handoff.files}
    for room in (HANDOFF_TOKENS - _FRAME_TOKENS, *_SHORTER_FORMS):
        texts = _shared_out({k: v for k, v in parts.items() if v}, room - estimate_tokens(when) - 1)
        files = [each for each in handoff.files if _inline(each) in texts.get("files", "")]
        if texts:
            data = known | texts | ({"files": files} if files else {})
            yield Entry(data, [when, *(_line(name, text) for name, text in texts.items())])


def add_handoff(page: Page, handoff: Handoff, most: int) -> None:
    """Adds it to the section `handoffs` in its fullest form within `most` tokens, if any is."""
    room = min(most, page.room - estimate_tokens(f"## {HEADING}") - 2)
    if fitting := [each for each in handoff_forms(handoff) if page.cost(each) <= room]:
        page.add("handoffs", fitting[:1])
