import json
import tomllib
from pathlib import Path

import pytest

from waggle import __version__
from waggle.clients.description import packaged_text
from waggle.clients.known.claude_code import EVENTS

ROOT = Path(__file__).parents[2]


def read(name):
    return (ROOT / name).read_text(encoding="utf-8")


@pytest.mark.parametrize(
    "manifest",
    [
        "plugins/waggle/.claude-plugin/plugin.json",
        "plugins/waggle/.codex-plugin/plugin.json",
        "apps/claude-desktop/manifest.json",
        "apps/vscode/package.json",
    ],
)
def test_every_package_has_the_products_version(manifest):
    assert json.loads(read(manifest))["version"] == __version__


def test_the_plugin_has_the_skill_and_hooks_that_setup_installs():
    assert read("plugins/waggle/skills/waggle/SKILL.md") == packaged_text("SKILL.md")
    hooks = json.loads(read("plugins/waggle/hooks/hooks.json"))["hooks"]
    assert {name: g[0]["hooks"][0]["command"].split()[2] for name, g in hooks.items()} == EVENTS | {
        "PostToolUse": "file"
    }


def test_the_desktop_extension_installs_the_wheel_that_it_carries():
    project = tomllib.loads(read("apps/claude-desktop/pyproject.toml"))
    (name,) = project["project"]["dependencies"]
    wheel = f"wheels/waggle_memory-{__version__}-py3-none-any.whl"
    assert project["tool"]["uv"]["sources"][name] == {"path": wheel}
