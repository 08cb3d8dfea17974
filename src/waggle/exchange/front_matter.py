"""The properties on top of a Markdown file: of a record, a team's file or a vault's note."""

import re
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml

from waggle.exchange.errors import BadFileError

MOST_CHARS = 200_000
MOST_TOML_CHARS = 10_000
"""Lower, since a dotted key takes time with the square of its length."""
MOST_NESTING = 16

# A line of --- that no property follows is a rule across the page.
_OPENING = re.compile(r"\s*+(\+\+\+|---(?=[ \t]*+\n\s*+(?:#|[\w\"' -]++:|---)))[ \t]*+\n")
_CLOSING = {
    "---": re.compile(r"^(?:---|\.\.\.)[ \t]*+$", re.MULTILINE),
    "+++": re.compile(r"^\+\+\+[ \t]*+$", re.MULTILINE),
}
_MERGE_MARKER = re.compile(r"^(?:<{7}|>{7})(?: |$)", re.MULTILINE)
_NEVER_WRAP = 1_000_000


class _Loader(yaml.BaseLoader):
    """Keeps `no` and `2026-01-01` as the text that was typed."""

    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        event: Any = self.peek_event()  # type: ignore[no-untyped-call]
        mark = event.start_mark
        # An alias of aliases lets a small file stand for a huge value.
        if isinstance(event, yaml.AliasEvent):
            raise yaml.MarkedYAMLError(None, None, "a value starts with *", mark)
        if self.depth > MOST_NESTING:
            problem = f"values are nested more than {MOST_NESTING} deep"
            raise yaml.MarkedYAMLError(None, None, problem, mark)
        self.depth += 1
        node = super().compose_node(parent, index)
        self.depth -= 1
        return node

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        mapping = super().construct_mapping(node, deep)
        for key, value in node.value:
            if mapping[key.value] != self.construct_object(value):
                raise yaml.MarkedYAMLError(None, None, "a key is given twice", key.start_mark)
        return mapping


def plain_spaces(text: str) -> str:
    """Replaces no-break spaces, which text that is pasted from a page has."""
    return text.replace("\xa0", " ")


def refuse_merge_markers(text: str, path: Path) -> None:
    if _MERGE_MARKER.search(text):
        raise BadFileError(f"{path} holds merge markers. Finish the merge, and run this again.")


def _spans(text: str) -> tuple[re.Match[str] | None, re.Match[str] | None]:
    opening = _OPENING.match(text)
    return opening, opening and _CLOSING[opening[1]].search(text, opening.end())


def without_front_matter(text: str) -> str:
    closing = _spans(text)[1]
    return text[closing.end() :] if closing else text


def _from_toml(head: str) -> dict[str, Any]:
    """Reads TOML properties, also from the table where site generators keep a page's own."""
    loaded = tomllib.loads(head)
    tables = [each for each in loaded.values() if isinstance(each, dict)]
    return {
        name: value if isinstance(value, list | dict) else str(value)
        for table in (*tables, loaded)
        for name, value in table.items()
    }


def split_front_matter(text: str, path: Path) -> tuple[dict[str, Any], str]:
    """The properties, with keys in lower case and values as text, and what stands below them."""
    opening, closing = _spans(text)
    if not opening:
        return {}, text

    def broken(cause: str) -> BadFileError:
        return BadFileError(f"{path} has broken front matter: {cause}.")

    if not closing:
        raise broken(f"it has no end. Add a line of {opening[1]}")
    # With the lines above it, so that errors count lines as an editor does.
    head = "\n" * opening[0].count("\n") + plain_spaces(text[opening.end() : closing.start()])
    refuse_merge_markers(head, path)
    if len(head) > (most := MOST_TOML_CHARS if opening[1] == "+++" else MOST_CHARS):
        raise broken(f"it is over the limit of {most:,} characters. Shorten it")
    try:
        loaded = _from_toml(head) if opening[1] == "+++" else yaml.load(head, _Loader) or {}
    except yaml.MarkedYAMLError as error:
        line = f" in line {error.problem_mark.line + 1}" if error.problem_mark else ""
        mend = "Correct it, or put the value in quotes"
        raise broken(f"{str(error.problem)[:80]}{line}. {mend}") from error
    except (yaml.YAMLError, ValueError, OverflowError, RecursionError) as error:
        raise broken(f"{str(error).splitlines()[0][:120]}. Correct it") from error
    if not isinstance(loaded, dict):
        raise broken("it holds no properties. Write each as `name: value`")
    return {key.strip().lower(): value for key, value in loaded.items()}, text[closing.end() :]


def with_front_matter(properties: Mapping[str, Any], body: str = "") -> str:
    """Puts the properties that are not empty on top of a text."""
    given = {name: value for name, value in properties.items() if value}
    head = yaml.dump(given, Dumper=_Dumper, allow_unicode=True, sort_keys=False, width=_NEVER_WRAP)
    return f"---\n{head}---\n{body}"


class _Dumper(yaml.SafeDumper):
    def represent_str(self, data: str) -> Any:
        """Writes a line break as an escape, which no editor or checkout rewrites."""
        style = None if data.isprintable() else '"'
        return self.represent_scalar("tag:yaml.org,2002:str", data, style)


_Dumper.add_representer(str, _Dumper.represent_str)


def texts_of(value: object) -> list[str]:
    """A property's value as a list."""
    values = value if isinstance(value, list) else [value]
    return [each.strip() for each in values if isinstance(each, str) and each.strip()]


def items_of(value: object) -> list[str]:
    """As `texts_of`, for a list that a person may type on one line, with commas."""
    return texts_of(re.split("[,、]", value) if isinstance(value, str) else value)
