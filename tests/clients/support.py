import json
from pathlib import Path

from typer.testing import CliRunner

from waggle.cli.app import app
from waggle.clients.hooks.entry import answer
from waggle.clients.hooks.worker import IN_FULL

SAMPLES = Path(__file__).parent / "samples"


def command(*arguments, stdin=None):
    return CliRunner().invoke(app, list(map(str, arguments)), input=stdin, catch_exceptions=False)


def setup(*arguments):
    return command("setup", "--yes", "--no-run-doctor", *arguments)


def respond(name, client, raw):
    """What the hook prints, with its turn stored at once as on Windows."""
    return answer(name, client, raw, IN_FULL).output


def hook(name, client="claude-code", session="one", **fields):
    payload = {"session_id": session, "cwd": str(Path.cwd()), "hook_event_name": name} | fields
    return json.loads(respond(name, client, json.dumps(payload).encode()) or "{}")


def added(name, **fields):
    return hook(name, **fields).get("hookSpecificOutput", {}).get("additionalContext", "")


def turn(prompt, reply="Understood.", **fields):
    hook("prompt", prompt=prompt, **fields)
    hook("stop", last_assistant_message=reply, **fields)


def stored(waggle, project=""):
    project_id = waggle.choose(project).project.id
    return waggle.read(lambda tx: [each.text for each in tx.scan_messages(project_id)])


def sample(name, folder):
    """A recorded file, as if a person had held the conversation in `folder`."""
    text = (SAMPLES / name).read_text(encoding="utf-8")
    text = text.replace('"sdk-cli"', '"cli"').replace('"source": "exec"', '"source": "cli"')
    return text.replace('"/home/user/project"', json.dumps(str(folder)))


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


def snapshot(folder):
    return {
        each: each.read_bytes()
        for each in folder.rglob("*")
        if each.is_file() and ".waggle" not in each.parts and each.suffix != ".waggle-backup"
    }
