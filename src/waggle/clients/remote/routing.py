"""Sends a tool call to the team's server, less what is personal, which this machine answers."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from waggle.clients.remote.calls import run_call
from waggle.clients.remote.paths import with_root_paths
from waggle.clients.remote.personal import PersonalMemory
from waggle.clients.remote.server import TeamServer
from waggle.engine import Withheld
from waggle.mcp.default_tools import DEFAULT_TOOLS
from waggle.mcp.file_tools import FILE_TOOLS
from waggle.mcp.more_tools import MORE_TOOLS
from waggle.model import limits
from waggle.model.errors import InvalidInputError
from waggle.model.records import PERSONAL, NewMessage
from waggle.replies.budget import Reply
from waggle.replies.json_shapes import Json
from waggle.replies.writes import observation_reply
from waggle.repo.checkout import checkout_at
from waggle.text.secrets import redact
from waggle.text.tokens import estimate_tokens

_TOOLS = {each.name: each for each in (*DEFAULT_TOOLS, *MORE_TOOLS, *FILE_TOOLS)}
_ID_FIELDS = (
    *("node_id", "more_ids", "supersedes", "depends_on", "source_id", "target_id", "edge_id"),
    *("winner", "canonical_id", "node_ids"),
)
_ERASING = ("delete_node", "clear_session", "clear_project")
"""They run here, since this machine's waiting turns and files may have the words too."""
_READS_BOTH = ("prime_context", "query_graph", "build_context")
_TEXT_FIELDS = {"user_message": "user", "content": "user", "assistant_response": "assistant"}
_PERSONAL_RESULTS = 3
_PERSONAL_SHARE = 4
"""Personal memory may take one part in this many of a reply's budget."""


def _with_personal(team: Reply, personal: Reply) -> Reply:
    """Joins two replies. The team's comes first, since a project's own rule wins."""
    data = dict(team.data)
    for name, value in personal.data.items():
        if isinstance(value, list):
            data[name] = [*data.get(name, ()), *value]
        elif name in ("omitted", "count"):
            data[name] = data.get(name, 0) + value
    if "context_pack" in data:
        pack = f"{data['context_pack']}\n{personal.text}"
        return Reply(
            {**team.data, "context_pack": pack, "token_estimate": estimate_tokens(pack)}, pack
        )
    return Reply(data, f"{team.text}\n{personal.text}")


def _ids(arguments: Json) -> list[object]:
    values = (arguments.get(each) for each in _ID_FIELDS)
    return [each for value in values for each in (value if isinstance(value, list) else [value])]


def _redacted(value: Any, depth: int = 0) -> Any:
    """Takes secrets out of every text. What is too long or deep is left to be refused."""
    if isinstance(value, str) and len(value) <= limits.TEXT_CHARS:
        return redact(value)
    if isinstance(value, list) and depth < limits.DEPTH:
        return [_redacted(each, depth + 1) for each in value]
    if isinstance(value, dict) and depth < limits.DEPTH:
        return {key: _redacted(each, depth + 1) for key, each in value.items()}
    return value


@dataclass(frozen=True)
class Router:
    team: TeamServer
    personal: PersonalMemory
    folder: str

    def call(self, name: str, given: Json) -> Reply:
        """Answers a tool call from the folder, or from the one that its `project` names."""
        tool = _TOOLS[name]
        # Parsed here, so that no spelling of an argument carries something personal past.
        parsed = tool.parse(given)
        arguments = parsed.model_dump(exclude_unset=True)
        # `TeamWaggle` erases a personal memory too, and its words in the turns that wait.
        if name != "delete_node" and self._is_personal(name, arguments):
            return self._run_here(name, arguments)
        if tool.touches_files or name in _ERASING:
            from waggle.clients.remote.team_waggle import TeamWaggle

            team = self.team.called_from(self.folder)
            return tool.run(TeamWaggle(team, self.personal, self.folder), parsed)
        (arguments,) = Withheld(self.team.settings).stated(arguments.get("session_id"), arguments)
        own = None
        if name in _READS_BOTH:
            own = self._read_here(name, arguments, parsed.model_dump()["token_budget"])
        elif name in ("observe_conversation", "decompose_and_store"):
            own = self._hold_back_turn(arguments)
        elif name == "distill_conversation" and "memories" in arguments:
            arguments["memories"] = list(map(_without_personal_words, arguments["memories"]))
        team = self.team.called_from(self.folder)
        if arguments.get("project"):
            team, arguments["project"] = team.naming(arguments["project"], self.folder)
        arguments = with_root_paths(checkout_at(team.folder or self.folder), arguments)
        theirs = Reply(**run_call(team, name, _redacted(arguments)))
        return _with_personal(theirs, own) if own else theirs

    def _is_personal(self, name: str, arguments: Json) -> bool:
        from waggle.engine import states_a_personal_rule

        flag = arguments.get("personal")
        if self.personal.has(_ids(arguments)):
            if name == "update_node" and flag is False:
                raise InvalidInputError(
                    "A personal memory does not move to a team's server. Store its words for the "
                    "project, and then dismiss it."
                )
            return True
        if name == "update_node" and flag:
            raise InvalidInputError(
                "The team has that memory. Store its words with personal, for a copy of your own."
            )
        if name == "store_node" and flag is None and not arguments.get("applies_to"):
            flag = states_a_personal_rule(arguments["content"])
        return bool(flag) or str(arguments.get("project")).casefold() == PERSONAL

    def _run_here(self, name: str, arguments: Json) -> Reply:
        if (
            name == "store_node"
            and not arguments.get("personal")
            and self.personal.has(_ids(arguments))
        ):
            raise InvalidInputError(
                "That memory is personal, and the team's server does not know it. Leave its id "
                "out: the project's own rule wins. To change it in all projects, update it."
            )
        tool = _TOOLS[name]
        own = {key: value for key, value in arguments.items() if key != "project"}
        return tool.run(self.personal.waggle, tool.parse(own))

    def _read_here(self, name: str, arguments: Json, budget: int) -> Reply | None:
        """Takes its part out of the budget in `arguments`, if it has anything to say."""
        share = budget // _PERSONAL_SHARE
        if share < limits.MIN_TOKEN_BUDGET or not any(m.holds for m in self.personal.memories()):
            return None
        if name != "query_graph":
            reply = self._run_here("prime_context", {"token_budget": share})
        else:
            # Its messages say what its memories do.
            asked = {
                "token_budget": share,
                "retrieval_mode": "graph",
                "max_nodes": _PERSONAL_RESULTS,
            }
            if not (reply := self._run_here(name, arguments | asked)).data.get("results"):
                return None
        arguments["token_budget"] = budget - share
        return reply

    def _hold_back_turn(self, arguments: Json) -> Reply | None:
        """Takes the personal words out of `arguments`."""
        listed = arguments.get("messages", [])
        sides = [field for field in _TEXT_FIELDS if field in arguments]
        messages = [NewMessage(**each) for each in listed]
        messages += [NewMessage(_TEXT_FIELDS[field], arguments[field]) for field in sides]
        if not any(each.text.strip() for each in messages):
            return None
        texts, kept = self.personal.hold_back(
            messages, arguments.get("session_id", ""), arguments.get("agent_id", "")
        )
        for message, text in zip(listed, texts, strict=False):
            message["text"] = text
        arguments.update(zip(sides, texts[len(listed) :], strict=True))
        return observation_reply(kept) if kept and kept.stored else None


def _without_personal_words(memory: Any) -> Any:
    """Leaves a stub for the server to refuse, since a team's batch has colleagues' words too."""
    is_personal = isinstance(memory, Mapping) and memory.get("personal") not in (
        None,
        False,
        "false",
    )
    return {"personal": True} if is_personal else memory
