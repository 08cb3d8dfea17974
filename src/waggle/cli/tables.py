"""Prints a reply's records in a terminal, as tables under plain headings."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import Console
from rich.table import Table
from rich.text import Text

from waggle.cli.rows import ID_CHARS, Part, Row, rows_of
from waggle.replies.json_shapes import Json
from waggle.text.quoting import printable

_HEADINGS = {
    "results": "",
    "memories": "",
    "items": "",
    "node": "",
    "nodes": "",
    "handoffs": "Where the last conversation stopped",
    "facts": "Facts and notes",
    "conflicts": "Conflicts: `waggle-mcp resolve ID --winner ID` settles one",
    "challenges": "May have changed",
    "edges": "Relations",
    "related_nodes": "Other versions and related memories",
    "may_replace": "Close memories: to replace one, remember it again with --supersedes ID",
    "superseded": "Replaced",
    "canonical_node": "Holds now",
    "holding": "Holds now",
    "holding_again": "Holds again",
    "dismissed": "Dismissed: `waggle-mcp undo ID` brings one back",
    "dependents": "Depended on it, and stays",
    "versions": "Other versions stay: --with-history erases them too",
    "left": "May still have its words",
    "added_nodes": "Added",
    "updated_nodes": "Replaced",
    "created_edges": "New relations",
    "contradiction_edges": "New conflicts",
    "changed": "Their code changed: `waggle-mcp confirm ID` if one still holds",
    "touched": "Touched by the changes",
    "agent_ids": "Agents",
    "branches": "Their branch is gone: `waggle-mcp review` asks whether it landed",
    "sessions": "Conversations",
}
"""By the name of a list in the JSON. Any other list is headed by its own name."""
_DRY_RUN_HEADINGS = {"memories": "To erase", "holding_again": "Would hold again"}
_COMMANDS = {"query_graph": "`waggle-mcp search`", "distill_conversation": "`waggle-mcp distill`"}
_COLOURS = {"decision": "cyan", "constraint": "red", "goal": "magenta", "preference": "blue"}
_WIDE = 100


def _sections(data: Json) -> Iterator[tuple[str, list[Row]]]:
    if "created" in data:
        yield "Remembered" if data["created"] else "Already known", rows_of(data)
    else:
        holds = data.get("status") in ("current", "disputed")
        yield "Holds now" if holds else "Settled" if data.get("resolved") else "", rows_of(data)
    headings = _HEADINGS | (_DRY_RUN_HEADINGS if data.get("dry_run") else {})
    for name, value in data.items():
        if name in ("recent_changes", "edge", "source_node", "target_node"):
            continue  # They are shown already.
        rows = []
        for each in value if isinstance(value, list) else [value]:
            match each:
                case {"label": label, "node_count": count, "nodes": nodes}:
                    yield f"{label} ({count:,})", [row for node in nodes for row in rows_of(node)]
                case {"similarity": similarity, "nodes": [one, other]}:
                    yield f"Similarity {similarity:.2f}", rows_of(one) + rows_of(other)
                case str() if name in ("projects", "agent_ids") and "sessions" in data:
                    rows.append(Row("", "", "", [[(each, "none")]]))
                case {"name": project} if name == "projects":
                    rows.append(
                        Row("", "", "", [[(project, "bold"), (each.get("root", ""), "dim")]])
                    )
                case _:
                    rows += rows_of(each)
        if name == "node" and rows:
            rows[0].lines.append([(f"version {value['version']}", "dim")])
        yield headings.get(name, name.replace("_", " ").capitalize()), rows


def _line(parts: Sequence[Part]) -> Text:
    # `Text` reads no markup, and `printable` leaves no escape and no line break.
    return Text(" ").join(Text(printable(text), style) for text, style in parts)


def _table(rows: Sequence[Row], width: int) -> Table:
    table = Table(box=None, show_header=False, pad_edge=False)
    # A narrow terminal has the day beneath the id, and a list of names has neither.
    columns = 0 if not rows[0].kind else 3 if width >= _WIDE else 2
    for chars in (ID_CHARS, 10, 10)[:columns]:
        table.add_column(width=chars)
    table.add_column(overflow="fold")
    for row in rows:
        id_, day = _line([(row.id * _fits(row), "bold")]), Text(row.day, "dim")
        first = id_ if width >= _WIDE else Text("\n").join(filter(None, (id_, day)))
        left = [first, _line([(row.kind, _COLOURS.get(row.kind, "none"))]), day]
        table.add_row(*left[:columns], Text("\n").join(map(_line, row.lines)))
    return table


def _fits(row: Row) -> bool:
    return len(row.id) <= ID_CHARS


def _print_rows(rows: Sequence[Row], console: Console) -> None:
    """An id that is folded cannot be copied, so a long one gets a whole line above its row."""
    for long_id, run in groupby(rows, lambda row: "" if _fits(row) else row.id):
        if long_id:
            console.print(_line([(long_id, "bold")]), soft_wrap=True)
        console.print(_table(list(run), console.width))


def print_tables(data: Json, console: Console, heading: str = "") -> bool:
    """Prints the records and notices of a reply. Returns whether it was a reply with records."""
    sections = [(title or heading, rows) for title, rows in _sections(data) if rows]
    if not sections and not {"omitted", "notices"} <= data.keys():
        return False
    for number, (title, rows) in enumerate(sections):
        console.line(min(number, 1))
        if title:
            console.print(_line([(title, "bold")]))
        _print_rows(rows, console)
    notices = list(data.get("notices", ()))
    if omitted := data.get("omitted"):
        # The last notice tells an agent how to get them.
        notices[-1] = f"{omitted:,} more left out. --help has the options that show more."
    console.line(int(bool(sections and notices)))
    for notice in notices:
        for tool, command in _COMMANDS.items():
            notice = notice.replace(tool, command)
        console.print(_line([(notice, "none")]), soft_wrap=True)
    return True
