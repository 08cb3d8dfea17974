"""The front door is small, and everything else is one step from it."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from typer.main import get_command
from typer.testing import CliRunner

from tests.support import cleared_environment
from waggle.cli.app import app

COMMANDS = get_command(app).commands
MANUAL = Path(__file__).parents[2] / "docs" / "commands.md"


def listed(flag):
    return re.findall(r"^  ([a-z][a-z-]*)  ", CliRunner().invoke(app, [flag]).stdout, re.MULTILINE)


def test_help_lists_at_most_twenty_commands_and_help_all_the_manuals():
    assert {"setup", "search", "correct"} <= set(listed("--help"))
    assert len(listed("--help")) <= 20
    assert listed("--help-all") == re.findall(r"^### (.*)", MANUAL.read_text("utf-8"), re.MULTILINE)
    assert set(listed("--help-all")) == set(COMMANDS)


def test_no_help_page_shows_a_python_type():
    group = get_command(app)
    for name, command in {"": group, **group.commands}.items():
        page = command.get_help(command.make_context(name, [], resilient_parsing=True))
        assert "Options" in page
        assert not re.search(r"<(bool|str|int|float|path|list)|\{", page, re.IGNORECASE), page


@pytest.mark.skipif(sys.platform != "linux" or not shutil.which("bash"), reason="needs bash")
def test_bash_completes_commands_options_and_choices():
    script = """
        eval "$(waggle-mcp --show-completion)"
        for line in "corr" "move-p" "correct --ty" "correct --type con"; do
            COMP_WORDS=(waggle-mcp $line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $(complete -p waggle-mcp | grep -o '_[a-z_]*') waggle-mcp; echo "${COMPREPLY[*]}"
        done
    """
    environment = cleared_environment()
    environment["PATH"] = f"{Path(sys.executable).parent}:{environment['PATH']}"
    done = subprocess.run(["bash", "-c", script], env=environment, capture_output=True, text=True)
    assert done.stdout.splitlines() == ["correct", "move-project", "--type", "constraint concept"]
