"""The public surface as lines, each of which a program may rely on.

What is required stands in one line, so a new requirement removes a line, as a removal does.
"""

import inspect
from dataclasses import fields, is_dataclass
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, get_args, get_origin

from typer.main import get_command

import waggle
from waggle.cli.app import app
from waggle.mcp.guidance import POLICY_PROMPT, RESOURCES
from waggle.mcp.server import offered_tools
from waggle.model import errors
from waggle.web.team.app import team_routes
from waggle.web.team.health import Health


def _schema(owner, schema, definitions, *, given, within=()):
    """`given` by the caller, or else returned to it."""
    if reference := schema.get("$ref"):
        if reference not in within:
            named = definitions[reference.rpartition("/")[2]]
            yield from _schema(owner, named, definitions, given=given, within=(*within, reference))
        return
    for choice in schema.get("anyOf", schema.get("oneOf", ())):
        yield from _schema(owner, choice, definitions, given=given, within=within)
    if "type" in schema:
        yield f"{owner}: {schema['type']}"
    yield from (f"{owner} may be {each}" for each in schema.get("enum", ()))
    if given and "default" in schema:
        yield f"{owner} defaults to {schema['default']!r}"
    if given and "properties" in schema:
        yield f"{owner} needs {sorted(schema.get('required', ()))}"
    for name, field in schema.get("properties", {}).items():
        yield from _schema(f"{owner}.{name}", field, definitions, given=given, within=within)
    if isinstance(schema.get("items"), dict):
        yield from _schema(f"{owner}[]", schema["items"], definitions, given=given, within=within)


def tools():
    for tool in offered_tools("all"):
        yield from _schema(tool.name, tool.listing().input_schema, {}, given=True)
    yield from (f"{tool.name} is listed by default" for tool in offered_tools("default"))
    yield from (f"resource {uri}" for uri in RESOURCES)
    yield f"prompt {POLICY_PROMPT}"


def _shape(owner, value):
    if value is not None:
        kind = "number" if type(value) in (int, float) else type(value).__name__
        yield f"{owner}: {kind}"
    for name, each in value.items() if isinstance(value, dict) else ():
        yield from _shape(f"{owner}.{name}", each)
    for each in value if isinstance(value, list) else ():
        yield from _shape(f"{owner}[]", each)


def results():
    """The fields that the default tools return in one short history of a project."""
    by_name, seen = {each.name: each for each in offered_tools("default")}, []

    def call(name, **arguments):
        tool = by_name[name]
        data = tool.run(memory, tool.parse(arguments)).data
        seen.extend(_shape(name, data))
        return data

    with TemporaryDirectory() as folder:
        path = Path(folder, "waggle.db")
        settings = waggle.Settings(db_path=path, model="deterministic", project="shop")
        with waggle.Waggle(settings, folder=None) as memory:
            said = "We chose SQLite for the cache because it needs no server."
            call("observe_conversation", user_message=said, assistant_response="The cache is set.")
            old = call("store_node", content="The cache holds 3 days", reason="disk", tags=["ops"])
            new = call("update_node", node_id=old["id"], content="The cache holds 5 days")
            rival = call("store_node", content="The cache holds 7 days", label="Cache age")
            ends = {"source_id": rival["id"], "target_id": new["id"]}
            edge = call("store_edge", relationship="contradicts", **ends)
            call("list_conflicts")
            call("prime_context")
            call("build_context", query="cache")
            call("query_graph", query="cache", include_invalidated=True)
            call("query_graph", query="cache", retrieval_mode="verbatim")
            call("resolve_conflict", edge_id=edge["id"], winner=rival["id"])
            call("get_node_history", node_id=new["id"])
            call("delete_node", node_id=rival["id"])
    return seen


def _choices(annotation):
    return get_args(annotation) if get_origin(annotation) is Literal else ()


def commands():
    for name, command in get_command(app).commands.items():
        yield f"{name} needs {[each.opts[0] for each in command.params if each.required]}"
        places = [each for each in command.params if each.param_type_name == "argument"]
        for place, each in enumerate(places, 1):
            yield f"{name} takes {'several' if each.nargs < 0 else 'one'} as argument {place}"
        for each in (each for each in command.params if each not in places):
            for flag in (*each.opts, *each.secondary_opts):
                yield f"{name} {flag}{'' if each.is_flag else ' VALUE'}"
            choices = _choices(each.type_descriptor.annotation)
            yield from (f"{name} {each.opts[0]} may be {choice}" for choice in choices)


def routes():
    described = team_routes(None).openapi()
    definitions = described["components"]["schemas"]
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            route, parameters = f"{method.upper()} {path}", operation.get("parameters", ())
            yield f"{route} needs {sorted(each['name'] for each in parameters if each['required'])}"
            for each in parameters:
                owner = f"{route} {each['in']} {each['name']}"
                yield from _schema(owner, each["schema"], definitions, given=True)
            bodies = {
                "body": operation.get("requestBody", {}),
                "reply": operation["responses"].get("200", {}),
            }
            for side, body in bodies.items():
                for content in body.get("content", {}).values():
                    schema = content.get("schema", {})
                    yield from _schema(f"{route} {side}", schema, definitions, given=side == "body")
    yield from (f"GET {each.path}" for each in Health(None, None).routes())


def _signature(owner, function, internal=()):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    yield f"{owner} needs {[each.name for each in parameters if each.default is each.empty]}"
    for place, each in enumerate(parameters, 1):
        if each.name not in internal:
            where = "by name" if each.kind is each.KEYWORD_ONLY else f"at {place}"
            plain = isinstance(each.default, str | int | float | tuple | None)
            yield f"{owner} takes {each.name} {where}" + f", default {each.default!r}" * plain


def python():
    for name in waggle.__all__:
        public = getattr(waggle, name)
        yield name
        if is_dataclass(public):
            yield from (f"{name}.{each.name}" for each in fields(public))
            properties = (key for key, each in vars(public).items() if isinstance(each, property))
            yield from (f"{name}.{key}" for key in properties)
        if issubclass(public, Exception):
            yield from (f"{name} is a {each.__name__}" for each in public.__mro__[1:-2])
    yield from _signature("NewMessage", waggle.NewMessage.__init__)
    yield from _signature("Waggle", waggle.Waggle.__init__, internal=("store", "models"))
    for name in (*vars(waggle.Waggle), "close"):
        if not name.startswith("_"):
            yield from _signature(f"Waggle.{name}", getattr(waggle.Waggle, name))
    failures = (each for each in vars(errors).values() if hasattr(each, "code"))
    yield from (f"error code {each.code}" for each in failures)


def settings():
    for each in fields(waggle.Settings):
        yield f"WAGGLE_{each.name.upper()}"
        choices = _choices(each.type)
        yield from (f"WAGGLE_{each.name.upper()} may be {choice}" for choice in choices)


PARTS = (tools, results, commands, routes, python, settings)


def snapshot_of(part):
    return Path(__file__).with_name("promised") / f"{part.__name__}.txt"


def promised(part):
    return set(snapshot_of(part).read_text(encoding="utf-8").splitlines())


if __name__ == "__main__":
    # It only ever adds: a promise is not taken back.
    for part in PARTS:
        lines = "".join(f"{line}\n" for line in sorted(promised(part).union(part())))
        snapshot_of(part).write_text(lines, encoding="utf-8", newline="\n")
