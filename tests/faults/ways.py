"""One small driver for each way into the same store, with only the verbs that the way has.

`say` passes on a turn, `state` stores a claim, `correct` changes one, `find` gives the contents
that a search finds, `reads` gives what every read path answers, and `take` imports a file.
`edit`, `undo`, `history` and `erase` take a memory's id.
"""

import json
from itertools import count
from pathlib import Path

import pytest
from anyio.from_thread import start_blocking_portal
from fastapi.testclient import TestClient
from mcp import Client

from tests.clients.support import added, command, turn, write
from tests.exchange.support import foreign, node
from tests.team.conftest import Team
from waggle import Settings, WaggleError
from waggle.clients.hooks.backlog import store_all
from waggle.mcp.default_tools import DEFAULT_TOOLS
from waggle.mcp.file_tools import FILE_TOOLS
from waggle.mcp.more_tools import MORE_TOOLS
from waggle.mcp.sdk import build_server
from waggle.model.times import now
from waggle.web.local import local_app

PROJECT = "shop"


class RefusedError(WaggleError):
    pass


def as_text(answer):
    return answer if isinstance(answer, str) else json.dumps(answer, ensure_ascii=False)


def as_flags(options):
    flags = {f"--{name.replace('_', '-')}": value for name, value in options.items() if value}
    return [flag if value is True else f"{flag}={value}" for flag, value in flags.items()]


class Way:
    is_remote = False

    def __init__(self, waggle, running):
        self.waggle, self.running, self.numbers, self.heard = waggle, running, count(), []

    def hear(self, answer, failed=False):
        self.heard.append(as_text(answer))
        if failed:
            raise RefusedError(self.heard[-1])
        return answer

    def run(self, *arguments):
        done = command(*arguments)
        return self.hear(done.stdout, done.exit_code)


class ToolCaller(Way):
    def call(self, tool, **arguments):
        return self.both(tool, **arguments)[0]

    def both(self, tool, **arguments):
        result = self.send(tool, arguments)
        forms = result["structuredContent"], result["content"][0]["text"]
        return self.hear(forms, result.get("isError"))

    def say(self, user, assistant="OK.", at=None):
        sides = {"user": user, "assistant": assistant}
        stamp = {"timestamp": at} if at else {}
        messages = [{"role": role, "text": text, **stamp} for role, text in sides.items()]
        self.call("observe_conversation", messages=messages, project=PROJECT)

    def state(self, text):
        self.call("store_node", content=text, project=PROJECT)

    def correct(self, memory_id, text):
        self.edit(memory_id, content=text)

    def edit(self, memory_id, **changes):
        self.call("update_node", node_id=memory_id, **changes)

    def undo(self, record_id, **options):
        self.call("update_node", node_id=record_id, restore=True, **options)

    def history(self, memory_id):
        return self.both("get_node_history", node_id=memory_id)

    def erase(self, record_id, **options):
        return self.call("delete_node", node_id=record_id, **options)

    def find(self, query):
        found = self.call("query_graph", query=query, max_nodes=5, project=PROJECT)["results"]
        return [each.get("content") or each["text"] for each in found]

    def reads(self, query):
        asked = {"query": query, "project": PROJECT}
        modes = ("hybrid", "graph", "verbatim")
        answers = [
            *(self.both("query_graph", retrieval_mode=mode, **asked) for mode in modes),
            self.both("prime_context", project=PROJECT),
            self.both("build_context", **asked),
        ]
        return [form for forms in answers for form in forms]


class Mcp(ToolCaller):
    def __init__(self, waggle, running):
        super().__init__(waggle, running)
        self.portal = running.enter_context(start_blocking_portal())
        server = build_server(lambda _: waggle, [*DEFAULT_TOOLS, *MORE_TOOLS, *FILE_TOOLS])
        self.client = running.enter_context(self.portal.wrap_async_context_manager(Client(server)))

    def send(self, tool, arguments):
        return self.portal.call(self.client.call_tool, tool, arguments).model_dump(by_alias=True)

    def take(self, data):
        return self.both("pull", input_path=str(write(Path("in.abhi").absolute(), data)))[1]

    def reads(self, query):
        return [*super().reads(query), *self.both("aggregate_graph", query=query)]


class OnTeamServer(Way):
    is_remote = True

    def __init__(self, waggle, running):
        super().__init__(waggle, running)
        self.team = Team(waggle.store, rate_limit_rpm=100_000, write_rate_limit_rpm=100_000)
        running.callback(self.team.stop)
        self.key = self.team.key(waggle.tenant)

    def request(self, method, path, **options):
        response = self.team.request(self.key, method, path, **options)
        return self.hear(response.json(), response.is_error)


class TeamMcp(OnTeamServer, ToolCaller):
    def send(self, tool, arguments):
        response = self.team.post(self.key, tool, **arguments)
        return self.hear(response.json(), response.is_error)["result"]


class TeamHooks(OnTeamServer):
    def say(self, user, assistant="OK.", at=None):
        at = at or now().isoformat()
        names = {"client": "codex", "session_id": "one", "id": str(next(self.numbers))}
        said = {"prompt": user, "asked_at": at, "reply": assistant, "answered_at": at}
        self.call("hook_turns", turns=[names | said | {"folder": ""}])

    def call(self, name, **arguments):
        path = f"/api/laptop/{name}?project={PROJECT}"
        return self.request("POST", path, json={"arguments": arguments})["result"]

    def reads(self, query):
        return [self.call("hook_brief")["text"], self.call("hook_matches", query=query)["text"]]


class Pages(Way):
    def state(self, text):
        self.request("POST", "/api/graph/nodes", json={"project": PROJECT, "content": text})

    def correct(self, memory_id, text):
        self.edit(memory_id, content=text)

    def edit(self, memory_id, **changes):
        self.request("PATCH", "/api/graph/nodes", params={"id": memory_id}, json=changes)

    def undo(self, record_id, **options):
        self.request("POST", "/api/graph/undo", params={"id": record_id, **options})

    def history(self, memory_id):
        return [self.request("GET", "/api/graph/nodes", params={"id": memory_id})]

    def erase(self, record_id, **options):
        return self.request("DELETE", "/api/graph/nodes", params={"id": record_id, **options})

    def recall(self, query):
        asked = {"project_id": PROJECT, "query": query}
        return self.request("POST", "/api/webmcp/recall-memory", json=asked)["memories"]

    def find(self, query):
        return [each["content"] for each in self.recall(query)]

    def reads(self, query):
        return [
            self.recall(query),
            self.request("POST", "/api/webmcp/project-brief", json={"project_id": PROJECT}),
            self.request("POST", "/api/graph/query", json={"project": PROJECT, "query": query}),
        ]

    def take(self, data):
        return as_text(self.request("POST", "/api/graph/import", content=data))


class Workspace(Pages):
    def __init__(self, waggle, running):
        super().__init__(waggle, running)
        app, token = local_app(waggle, "the-token"), {"Authorization": "Bearer the-token"}
        self.client = TestClient(app, "http://127.0.0.1:8686", headers=token)

    def request(self, method, path, **options):
        response = self.client.request(method, path, **options)
        return self.hear(response.json(), response.is_error)


class TeamWorkspace(OnTeamServer, Pages):
    pass


class Hooks(Way):
    def say(self, user, assistant="OK."):
        turn(user, assistant, prompt_id=str(next(self.numbers)))
        # On a busy machine a hook leaves its turn for later.
        store_all(Settings.load())

    def reads(self, query):
        return [
            self.hear(added("start", session=f"new-{next(self.numbers)}")),
            self.hear(added("prompt", session=f"new-{next(self.numbers)}", prompt=query)),
        ]


class CommandLine(Way):
    def state(self, text):
        self.run("remember", "--", text)

    def correct(self, memory_id, text):
        self.run("correct", "--", memory_id, text)

    def edit(self, memory_id, content="", **changes):
        self.run("correct", *as_flags(changes), memory_id, *content.split())

    def undo(self, record_id, **options):
        self.run("undo", *as_flags(options), record_id)

    def history(self, memory_id):
        return [self.run("history", memory_id), self.run("history", memory_id, "--json")]

    def erase(self, record_id, **options):
        return json.loads(self.run("forget", "--json", *as_flags(options), record_id))

    def find(self, query):
        found = json.loads(self.run("search", "--json", "-n", 5, "--", query))["results"]
        return [each.get("content") or each["text"] for each in found]

    def reads(self, query):
        return [
            *(self.run("search", "--mode", mode, "--", query) for mode in ("hybrid", "verbatim")),
            json.loads(self.run("search", "--json", "--", query)),
            self.run("brief"),
        ]

    def take(self, data):
        return self.run("import", write(Path("in.abhi"), data))


class Transcript(Way):
    def say(self, user, assistant="OK.", at=None):
        shared = {"sessionId": "one", "cwd": str(Path.cwd()), "timestamp": at or now().isoformat()}
        lines = (
            json.dumps({"type": role, "message": {"content": text}, **shared})
            for role, text in (("user", user), ("assistant", assistant))
        )
        self.run("ingest", write(Path(f"{next(self.numbers)}.jsonl"), "\n".join(lines)))


class AbhiFile(Way):
    def state(self, text):
        data = foreign([node(f"n{next(self.numbers)}", text, label="")])
        self.run("import", write(Path("in.abhi"), data))


class DecisionRecord(Way):
    def state(self, text):
        record = f"# Record\n\nStatus: Accepted\n\n## Decision\n\n{text}\n"
        self.run("ingest", write(Path(f"adr/{next(self.numbers) + 1:04}-record.md"), record))


class TeamFolder(Way):
    def state(self, text):
        write(Path(f".waggle/memories/note-{next(self.numbers)}.md"), text)
        self.run("sync")

    def correct(self, memory_id, text):
        self.run("sync", "--yes")
        path = Path(f".waggle/memories/{memory_id}.md")
        front, _, _ = path.read_text(encoding="utf-8").rpartition("---\n")
        write(path, f"{front}---\n\n{text}\n")
        self.run("sync")


WAYS = [
    *(Mcp, Hooks, CommandLine, Workspace, TeamMcp, TeamHooks, TeamWorkspace),
    *(Transcript, AbhiFile, DecisionRecord, TeamFolder),
]


def every_way_to(*verbs, but=()):
    """Runs a test with each way that has these verbs, as its `way`."""
    able = [way for way in WAYS if all(hasattr(way, each) for each in verbs)]
    able = [way for way in able if not issubclass(way, tuple(but))]
    return pytest.mark.parametrize("way", able, ids=lambda way: way.__name__, indirect=True)
