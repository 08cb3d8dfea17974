"""How a tool is declared: lenient arguments, a compact schema and honest annotations."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, Literal, TypeAlias, get_origin

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from waggle.model.errors import InvalidInputError
from waggle.replies.budget import DEFAULT_BUDGET, Reply
from waggle.replies.fitting import fitted
from waggle.text.quoting import one_line, shorten

if TYPE_CHECKING:
    from waggle.engine import Waggle

Effect: TypeAlias = Literal["reads", "adds", "destroys"]
_PROBLEMS_NAMED = 3


class Arguments(BaseModel):
    """Takes arguments as clients really send them: lists as JSON text, null for "not given"."""

    model_config = ConfigDict(extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _as_sent(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = _decoded(given, "It")
        if not isinstance(given, dict):
            return given
        kept = {}
        for name, value in given.items():
            field = cls.model_fields.get(name)
            if field and value is None:
                continue
            kind = field and (get_origin(field.annotation) or field.annotation)
            if isinstance(value, str) and kind in (list, dict, int, float, bool, Literal):
                if value.strip() in ("", "null"):
                    continue
                value = _decoded(value, name) if kind in (list, dict) else value.strip().lower()
            elif isinstance(value, bool) and kind in (int, float):
                raise ValueError(f"{name} must be a number")
            kept[name] = value
        return kept

    def given(self, name: str) -> Any:
        """The argument, or `None` if the caller left it out."""
        return getattr(self, name) if name in self.model_fields_set else None


def _decoded(text: str, name: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError) as error:
        raise ValueError(f"{name} is text, not valid JSON. Send a list or object") from error


@cache
def _schema(arguments: type[Arguments]) -> dict[str, Any]:
    return arguments.model_json_schema()


def _compact(schema: Any, definitions: Mapping[str, Any]) -> Any:
    """Drops a schema's titles, empty defaults and references, which only cost tokens."""
    if "$ref" in schema:
        return _compact(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    compact = {}
    for key, value in schema.items():
        if key == "properties":
            compact[key] = {name: _compact(each, definitions) for name, each in value.items()}
        elif key == "items":
            compact[key] = _compact(value, definitions)
        elif key not in ("title", "$defs", "additionalProperties") and value not in ("", []):
            compact[key] = value
    return compact


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[Arguments]
    effect: Effect
    run: Callable[["Waggle", Any], Reply]
    always_loaded: bool = False
    touches_files: bool = False
    """It reads or writes a path that the caller names, so a remote server must not offer it."""

    def listing(self) -> dict[str, Any]:
        """Its entry in `tools/list`."""
        schema = _schema(self.arguments)
        hints = {"readOnlyHint": self.effect == "reads", "openWorldHint": False}
        if self.effect != "reads":
            hints["destructiveHint"] = self.effect == "destroys"
        return {
            "name": self.name,
            "description": self.description,
            "inputSchema": _compact(schema, schema.get("$defs", {})),
            "annotations": hints,
            # Claude Code hides other tools until the model searches for them.
            **({"_meta": {"anthropic/alwaysLoad": True}} if self.always_loaded else {}),
        }

    def parse(self, arguments: Mapping[str, Any]) -> Arguments:
        try:
            return self.arguments.model_validate(arguments)
        except ValidationError as error:
            # The values stay out of the message, since they may hold secrets.
            problems = [
                f"{'.'.join(map(str, each['loc'])) or 'arguments'}: {each['msg']}"
                for each in error.errors()[:_PROBLEMS_NAMED]
            ]
            listed = one_line(shorten("; ".join(problems).replace("Value error, ", ""), 500))
            if not set(arguments) <= set(self.arguments.model_fields):
                listed += f". It takes {', '.join(self.arguments.model_fields)}"
            raise InvalidInputError(f"Wrong arguments for {self.name}. {listed}.") from None


def tool(
    arguments: type[Arguments], effect: Effect, *, always_loaded: bool = False
) -> Callable[[Callable[["Waggle", Any], Reply]], Tool]:
    """Declares a tool with the function's name and docstring, and holds it to the budget."""

    def declare(answer: Callable[["Waggle", Any], Reply]) -> Tool:
        def run(waggle: "Waggle", given: Any) -> Reply:
            return fitted(answer(waggle, given), getattr(given, "token_budget", DEFAULT_BUDGET))

        description = " ".join((answer.__doc__ or "").split())
        return Tool(answer.__name__, description, arguments, effect, run, always_loaded)

    return declare
