"""Follows the getting-started pages in a terminal, and compares what they show with what comes."""

import json
import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from tests.support import cleared_environment, run, run_in_terminal, run_json

DOCS = Path(__file__).parents[1] / "docs"
STEP = re.compile(r"^\$ (?P<typed>.*)\n(?P<shown>(?:(?!\$ |```).*\n)*)|^> (?P<said>.*)", re.M)
ID = re.compile(r"m-[0-9a-f]{12}")


def outline(screen):
    """Without colours, trailing spaces and dates."""
    plain = re.sub(r"\x1b\[[0-9;]*m", "", screen)
    return [each.rstrip() for each in re.sub(r"\d{4}-\d\d-\d\d", "DATE", plain).splitlines()]


def tell_the_agent(words):
    turn = {"session_id": "first", "cwd": str(Path.cwd())}
    events = {
        "prompt": {"hook_event_name": "UserPromptSubmit", "prompt": words},
        "stop": {"hook_event_name": "Stop", "last_assistant_message": "OK."},
    }
    for name, fields in events.items():
        run("hook", name, "--client", "claude-code", stdin=json.dumps(turn | fields))


@pytest.mark.skipif(os.name != "posix", reason="needs a pseudo-terminal")
@pytest.mark.parametrize("page", ["getting-started.md", "getting-started.ja.md"])
def test_the_page_leads_to_a_corrected_memory(page, home, real_model, monkeypatch):
    monkeypatch.delenv("WAGGLE_MODEL")
    monkeypatch.setenv("PATH", os.defpath)
    monkeypatch.chdir(home)
    (home / ".claude").mkdir()
    real_ids = {}

    def with_real_ids(text):
        for shown, real in real_ids.items():
            text = text.replace(shown, real).replace(shown[:8], real[:8])
        return text

    for step in STEP.finditer((DOCS / page).read_text(encoding="utf-8")):
        typed, shown, said = step.groups()
        if said:
            tell_the_agent(said)
        elif not typed.startswith("waggle-mcp "):
            script = ["sh", "-c", f"{typed} && pwd"]
            monkeypatch.chdir(subprocess.check_output(script, env=cleared_environment()).strip())
        else:
            screen = run_in_terminal(
                *shlex.split(with_real_ids(typed))[1:], typed="" if shown else "y\nn\n"
            )
            assert "Error" not in screen
            if typed == "waggle-mcp ingest":
                assert ".env" in screen.partition("The brief")[2], screen
            if shown:
                real_ids = dict(zip(ID.findall(shown), ID.findall(screen), strict=True)) | real_ids
                assert outline(screen) == outline(with_real_ids(shown)), screen
    assert len(real_ids) == 3
    assert "waggle" in (home / ".claude" / "settings.json").read_text()
    assert run_json("list", "--all")["memories"] == []
