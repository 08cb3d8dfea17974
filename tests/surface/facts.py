"""What the manual shows of the product, as lines that a program may rely on.

A name counts only if the manual has it in code type. What is required stands in one line, so a new
requirement removes a line, as a removal does.
"""

import inspect
import re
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

DOCS = Path(__file__).parents[2] / "docs"


def _code(*pages):
    """The spans of those pages that are set in code type."""
    text = "".join((DOCS / f"{each}.md").read_text(encoding="utf-8") for each in pages)
    return re.findall(r"`([^`\n]+)`", text)


def _names(*pages):
    return set(re.findall(r"[\w-]+", " ".join(_code(*pages))))


def _schema(owner, schema):
    default = f", default {schema['default']!r}" if schema.get("default") else ""
    if "properties" in schema:
        yield f"{owner} needs {sorted(schema.get('required', ()))}"
    elif kind := schema.get("anyOf", [schema])[0].get("type"):
        yield f"{owner}: {kind}{default}"
    yield from (f"{owner} may be {each}" for each in schema.get("enum", ()))
    for name, field in schema.get("properties", {}).items():
        yield from _schema(f"{owner}.{name}", field)
    if "properties" in schema.get("items", ()):
        yield from _schema(f"{owner}[]", schema["items"])


def tools():
    for tool in offered_tools("all"):
        yield from _schema(tool.name, tool.listing()["inputSchema"])
    yield from (f"{tool.name} is listed by default" for tool in offered_tools("default"))
    yield from (f"resource {uri}" for uri in RESOURCES)
    yield f"prompt {POLICY_PROMPT}"


def _record_kind(value):
    kinds = {"relationship": "relation", "source_node": "conflict"}
    return value.get("kind") or next((kinds[name] for name in kinds if name in value), None)


def _shape(owner, value, shown):
    """A record's fields are listed once, under its kind, wherever it comes."""
    if isinstance(value, list):
        yield f"{owner}: list"
        yield from (line for each in value for line in _shape(f"{owner}[]", each, shown))
    elif isinstance(value, dict):
        if kind := _record_kind(value):
            yield f"{owner}: {kind}"
        for name in shown.intersection(value):
            own = kind and name not in ("omitted", "notices", "created", "may_replace")
            yield from _shape(f"{kind if own else owner}.{name}", value[name], shown)
    elif value is not None:
        yield f"{owner}: {'number' if type(value) in (int, float) else type(value).__name__}"


def results():
    """The fields that the default tools return in one short history of a project."""
    by_name, seen = {each.name: each for each in offered_tools("default")}, []
    shown = _names("tools")

    def call(name, **arguments):
        tool = by_name[name]
        data = tool.run(memory, tool.parse(arguments)).data
        seen.extend(_shape(name, data, shown))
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
    shown = _names("commands", "from-the-original")
    for name, command in get_command(app).commands.items():
        places = [each for each in command.params if each.param_type_name == "argument"]
        required = [each.opts[0] for each in command.params if each.required and each not in places]
        yield f"{name} needs {sum(each.required for each in places)} arguments and {required}"
        for place, each in enumerate(places, 1):
            yield f"{name} takes {'several' if each.nargs < 0 else 'one'} as argument {place}"
        for each in (each for each in command.params if each not in places):
            for flag in shown.intersection((*each.opts, *each.secondary_opts)):
                yield f"{name} {flag}{'' if each.is_flag else ' VALUE'}"
            choices = shown.intersection(_choices(each.type_descriptor.annotation))
            yield from (f"{name} {each.opts[0]} may be {choice}" for choice in choices)


def routes():
    """Those that whoever hosts a server calls. The browser app's and the hooks' are their own."""
    shown, names = _code("deployment"), _names("deployment")
    described = team_routes(None).openapi()
    for path, methods in described["paths"].items():
        for method, operation in methods.items():
            if (route := f"{method.upper()} {path}") in shown:
                taken = operation.get("parameters", ())
                yield f"{route} needs {sorted(each['name'] for each in taken if each['required'])}"
                yield from (f"{route} takes {e['name']}" for e in taken if e["name"] in names)
                for model in re.findall(r"/schemas/(\w+)", str(operation.get("requestBody"))):
                    yield from _schema(f"{route} body", described["components"]["schemas"][model])
    yield from (f"GET {each.path}" for each in Health(None, None).routes() if each.path in shown)


def _signature(owner, function, shown):
    parameters = list(inspect.signature(function).parameters.values())[1:]
    yield f"{owner} needs {[each.name for each in parameters if each.default is each.empty]}"
    for place, each in enumerate(parameters, 1):
        if each.name in shown:
            where = "by name" if each.kind is each.KEYWORD_ONLY else f"at {place}"
            yield f"{owner} takes {each.name} {where}"


def python():
    shown = _names("python-api", "tools")
    for name in shown.intersection(waggle.__all__):
        public = getattr(waggle, name)
        yield name
        if is_dataclass(public) and public is not waggle.Settings:
            properties = (key for key, each in vars(public).items() if isinstance(each, property))
            own = (*(each.name for each in fields(public)), *properties)
            yield from (f"{name}.{each}" for each in shown.intersection(own))
        if issubclass(public, Exception):
            yield from (f"{name} is a {each.__name__}" for each in public.__mro__[1:-2])
    yield from _signature("NewMessage", waggle.NewMessage.__init__, shown)
    for call in filter(None, (re.fullmatch(r"(\w+)\((.*)\)", e) for e in _code("python-api"))):
        name, taken = call[1], {"project", *re.findall(r"\w+", call[2])}
        function = getattr(waggle.Waggle, "__init__" if name == "Waggle" else name)
        yield from _signature(name, function, taken)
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
    # It only adds. To take a promise back, delete its line and say so in CHANGELOG.md.
    for part in PARTS:
        lines = "".join(f"{line}\n" for line in sorted(promised(part).union(part())))
        snapshot_of(part).write_text(lines, encoding="utf-8", newline="\n")
