"""Turns a client's dialogs into words: what the agent asked or proposed, and the person's answer.

Only the tools that are named here count, so no other tool's output passes for a person's words.
"""

import json
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple

from waggle.exchange.transcripts.own_words import plan_in
from waggle.exchange.transcripts.secret_answers import as_private, with_secrets_marked
from waggle.exchange.transcripts.tool_calls import files_of
from waggle.model.limits import LIST_ITEMS, NAME_CHARS
from waggle.text.lazy_patterns import lazy_pattern
from waggle.text.markers import PRIVATE
from waggle.text.quoting import one_line, shorten

APPROVAL = "Approved the plan."
"""Stands for the key that the person pressed."""

_QUOTED_CHARS = 300
_RECOMMENDED = lazy_pattern(r"\s?\(Recommended\)\Z", re.IGNORECASE)
_CLAUDE_REJECTION = lazy_pattern(
    r"(?:The user doesn't want to proceed with this tool use|Permission for this tool use was"
    r" denied)\..{0,400}?the user said:\s(.*)",
    re.DOTALL,
)
_CLAUDE_NOTE = lazy_pattern(r"\n\n(?:Note: The user's next message|<system-reminder>).*", re.DOTALL)
_GEMINI_PLAN_FILE = lazy_pattern(r"^The (?:approved implementation )?plan is stored at: (.+)", re.M)
_GEMINI_REJECTION = lazy_pattern(r"Plan rejected\. User feedback: (.*)\n\nThe plan is stored", re.S)
_COPILOT_REJECTION = lazy_pattern(
    r"Plan not approved\. User feedback:\s(.*?)(?:\n\nPlease update the plan[^\n]*)?\Z", re.DOTALL
)
_COPILOT_ANSWER = lazy_pattern(r"User (?:responded|selected):\s(.*)", re.DOTALL)
_OPENCODE_REJECTION = lazy_pattern(
    r"The user rejected permission to use .{0,40}? following feedback: (.*)", re.DOTALL
)
_OPENCODE_REFUSALS = ("Permission denied", "The user ", "This non-interactive")
"""OpenCode 2 reports these as it does the words that a person typed."""


class Call(NamedTuple):
    id: str
    name: str
    arguments: object


class Result(NamedTuple):
    call_id: str
    text: str
    details: object = None
    failed: bool = False


class Dialog(NamedTuple):
    question: str
    answer: str


class Answered(NamedTuple):
    question: str
    options: Mapping[str, str]
    """Each label that was offered, with its description."""
    answers: Sequence[str]
    secret: bool = False


def _fields(value: object) -> Mapping[str, Any]:
    """An object's fields. Some clients write it as JSON text."""
    try:
        value = json.loads(value) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return {}
    return value if isinstance(value, dict) else {}


def _objects(value: object) -> list[Mapping[str, Any]]:
    items = value[:LIST_ITEMS] if isinstance(value, list) else []
    return [each for each in items if isinstance(each, dict)]


def _string(value: object) -> str:
    return value.strip() if isinstance(value, str) else ""


def _strings(value: object) -> list[str]:
    return list(filter(None, map(_string, value if isinstance(value, list) else [value])))


def _answered(question: Mapping[str, Any], answers: Sequence[str]) -> Answered:
    options = {
        _string(each.get("label")): _string(each.get("description"))
        for each in _objects(question.get("options"))
    }
    secret = bool(question.get("isSecret") or question.get("is_secret"))
    return Answered(_string(question.get("question")), options, answers, secret)


def _worded(answered: Answered, answer: str) -> str:
    if answer in answered.options:
        return PRIVATE if answered.secret else _RECOMMENDED.sub("", answer)
    return as_private(answer) if answered.secret else with_secrets_marked(answered.question, answer)


def questions_dialog(questions: Iterable[Answered]) -> Dialog | None:
    """Lists the questions with their options, and each answer under a quote of its question."""
    asked, said = [], []
    for each in (each for each in questions if each.answers):
        offered = (f"- {': '.join(filter(None, option))}" for option in each.options.items())
        asked.append("\n".join([each.question, *offered]))
        # An open code span or tag in the quote would change how the answer is read.
        quote = re.sub("[<`]", "", shorten(one_line(each.question), _QUOTED_CHARS))
        answer = ", ".join(_worded(each, answer) for answer in each.answers)
        said.append(f"> {quote}\n{answer}" if quote else answer)
    return Dialog("\n\n".join(asked), "\n\n".join(said)) if said else None


def proposal(plan: str) -> str:
    return f"Proposed plan:\n\n{plan.strip()}" if plan.strip() else ""


def permission_question(call: Call) -> str:
    files = "".join(f" on {Path(each).name}" for each in files_of(call.arguments)[:1])
    return f"May I use {call.name[:NAME_CHARS]}{files}?"


def _claude_code(call: Call, result: Result) -> Dialog | None:
    arguments, details = _fields(call.arguments), _fields(result.details)
    plan = _string(details.get("plan")) or _string(arguments.get("plan"))
    if result.failed:
        if not (typed := _CLAUDE_REJECTION.match(result.text)):
            return None
        words = _CLAUDE_NOTE.sub("", typed[1])
        if call.name == "ExitPlanMode":
            return Dialog(proposal(plan), words)
        if call.name == "AskUserQuestion":
            # "Chat about this" sends the client's own instructions in the person's place.
            asked = (_string(each.get("question")) for each in _objects(arguments.get("questions")))
            is_boilerplate = words.lstrip().startswith(("The user wants to", "The user has"))
            return None if is_boilerplate else Dialog("\n".join(asked), words)
        return Dialog(permission_question(call), words)
    if call.name == "ExitPlanMode" and not details.get("isAgent"):
        approved = "plan" in details or result.text.startswith("User has approved")
        return Dialog(proposal(plan), APPROVAL) if approved else None
    if call.name != "AskUserQuestion":
        return None
    answers, notes = _fields(details.get("answers")), _fields(details.get("annotations"))
    questions = _objects(details.get("questions")) or _objects(arguments.get("questions"))
    by_text = {_string(each.get("question")): each for each in questions}
    return questions_dialog(
        _answered(
            by_text.get(text.strip(), {"question": text}),
            _strings(answer) + _strings(_fields(notes.get(text)).get("notes")),
        )
        for text, answer in answers.items()
    )


def _codex(call: Call, result: Result) -> Dialog | None:
    if call.name != "request_user_input":
        return None
    answers = _fields(_fields(result.text).get("answers"))

    def given(question: Mapping[str, Any]) -> list[str]:
        parts = _strings(_fields(answers.get(_string(question.get("id")))).get("answers"))
        return [each.removeprefix("user_note: ") for each in parts if each != "None of the above"]

    questions = _objects(_fields(call.arguments).get("questions"))
    return questions_dialog(_answered(each, given(each)) for each in questions)


def _gemini_cli(call: Call, result: Result) -> Dialog | None:
    if call.name == "ask_user":
        answers = _fields(_fields(result.text).get("answers"))
        questions = enumerate(_objects(_fields(call.arguments).get("questions")))
        return questions_dialog(_answered(q, _strings(answers.get(str(n)))) for n, q in questions)
    if call.name != "exit_plan_mode" or not (files := _GEMINI_PLAN_FILE.findall(result.text)):
        return None
    if result.text.startswith("Plan rejected"):
        # The file now holds the plan that came of these words, and not the one that was rejected.
        typed = _GEMINI_REJECTION.match(result.text)
        return Dialog("Do you approve the plan?", typed[1]) if typed else None
    return Dialog(proposal(plan_in(Path(files[-1].strip()), "plans")), APPROVAL)


def _form_field(message: str, name: str, field: Mapping[str, Any], value: str) -> Answered:
    choices = _objects(field.get("oneOf")) or _objects(_fields(field.get("items")).get("anyOf"))
    labels = {_string(each.get("const")): _string(each.get("title")) for each in choices}
    plain = _strings(field.get("enum"))
    labels |= dict(zip(plain, _strings(field.get("enumNames")) or plain, strict=False))
    parts = value.split(", ")
    answers = [labels[each] for each in parts] if set(parts) <= labels.keys() else _strings(value)
    question = f"{message} ({_string(field.get('title')) or name})"
    secret = field.get("format") == "password" or bool(field.get("writeOnly"))
    return Answered(question, dict.fromkeys(labels.values(), ""), answers, secret)


def _copilot_form(arguments: Mapping[str, Any], said: str) -> list[Answered]:
    """Reads `name=value, name=value`, or the one value of a form with one field."""
    message = _string(arguments.get("message"))
    properties = _fields(_fields(arguments.get("requestedSchema")).get("properties"))
    fields = {name: _fields(each) for name, each in list(properties.items())[:LIST_ITEMS]}
    starts = sorted(
        (start, name) for name in fields if (start := f", {said}".find(f", {name}=")) >= 0
    )
    values = {
        name: said[start + len(name) + 1 : end - 2]
        for (start, name), (end, _) in pairwise([*starts, (len(said) + 2, "")])
    }
    values = values or dict.fromkeys(list(fields)[:1], said)
    return [_form_field(message, name, fields[name], value) for name, value in values.items()]


def _copilot(call: Call, result: Result) -> Dialog | None:
    arguments = _fields(call.arguments)
    if call.name == "exit_plan_mode":
        plan = proposal(_string(arguments.get("summary")))
        if typed := _COPILOT_REJECTION.match(result.text):
            return Dialog(plan, typed[1])
        return Dialog(plan, APPROVAL) if result.text.startswith("Plan approved") else None
    if call.name != "ask_user" or not (said := _COPILOT_ANSWER.match(result.text)):
        return None
    if "requestedSchema" in arguments:
        return questions_dialog(_copilot_form(arguments, said[1]))
    options = dict.fromkeys(_strings(arguments.get("choices")), "")
    return questions_dialog([Answered(_string(arguments.get("question")), options, [said[1]])])


def _opencode(call: Call, result: Result) -> Dialog | None:
    if call.name == "plan_exit":
        return Dialog(proposal(result.text), APPROVAL)
    questions = _objects(_fields(call.arguments).get("questions"))
    if not result.failed:
        answers = _fields(result.details).get("answers")
        if call.name != "question" or not isinstance(answers, list):
            return None
        pairs = zip(questions, answers, strict=False)
        return questions_dialog(_answered(each, _strings(answer)) for each, answer in pairs)
    match result.details:
        case str(error) | {"message": str(error)} if typed := _OPENCODE_REJECTION.match(error):
            words = typed[1]
        case {"type": "permission.rejected", "message": str(words)}:
            if words.startswith(_OPENCODE_REFUSALS):
                return None
        case _:
            return None
    return Dialog(permission_question(call), words)


_READERS: Mapping[str, Callable[[Call, Result], Dialog | None]] = {
    "claude-code": _claude_code,
    "codex": _codex,
    "gemini-cli": _gemini_cli,
    "copilot": _copilot,
    "opencode": _opencode,
}


def dialog_of(client: str, call: Call, result: Result) -> Dialog | None:
    """The dialog that a tool call was, if a person answered it."""
    dialog = _READERS[client](call, result) if client in _READERS else None
    return dialog if dialog and dialog.answer.strip() else None
