"""Freshly installed clients, set up in a scratch home to talk to a mock model."""

import json
import os
import subprocess
import sys
from pathlib import Path

from tests.clients.support import write

MODULES = Path(os.environ.get("REAL_CLIENTS", ""))


def installed(pattern):
    return str(min(MODULES.glob(pattern)))


class Clients:
    def __init__(self, home, model):
        self.home, self.model = home, model
        path = [installed("node-linux-*/bin"), str(Path(sys.executable).parent), "/usr/bin", "/bin"]
        self.environment = {
            "HOME": str(home),
            "PATH": ":".join(path),
            "HF_HUB_CACHE": os.environ["HF_HUB_CACHE"],
            "ANTHROPIC_BASE_URL": model.url,
            "ANTHROPIC_API_KEY": "unused",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "GOOGLE_GEMINI_BASE_URL": model.url,
            "GEMINI_API_KEY": "unused",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "COPILOT_OFFLINE": "true",
            "COPILOT_PROVIDER_TYPE": "anthropic",
            "COPILOT_PROVIDER_BASE_URL": model.url,
            "COPILOT_PROVIDER_API_KEY": "unused",
            "COPILOT_MODEL": "mock",
        }
        self.programs = {
            "waggle": str(Path(sys.executable).with_name("waggle-mcp")),
            "claude": installed("@anthropic-ai/claude-code-linux-*/claude"),
            "codex": installed(".bin/codex"),
            "gemini": installed(".bin/gemini"),
            "copilot": installed(".bin/copilot"),
        }
        provider = f'name = "mock"\nbase_url = "{model.url}/v1"\nwire_api = "responses"\n'
        codex = f'model_provider = "mock"\n\n[model_providers.mock]\n{provider}'
        write(home / ".codex/config.toml", codex)
        # These conversations are headless. Codex passes no variable of ours on.
        write(home / ".waggle/config.toml", "capture_scripts = true\n")
        gemini = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
        }
        write(home / ".gemini/settings.json", json.dumps(gemini))

    def run(self, name, *arguments):
        done = subprocess.run(
            [self.programs[name], *map(str, arguments)],
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def converse(self, name, prompt, *flags):
        """Holds one turn, and returns all that the model was sent."""
        self.model.requests.clear()
        asking = {"codex": ["exec"], "gemini": ["-m", "gemini-2.5-flash", "-p"]}.get(name, ["-p"])
        self.run(name, *flags, *asking, prompt)
        return "\n".join(self.model.requests)

    def codex_hooks(self):
        requests = [
            {
                "id": 1,
                "method": "initialize",
                "params": {"clientInfo": {"name": "t", "version": "1"}},
            },
            {"method": "initialized"},
            {"id": 2, "method": "hooks/list", "params": {"cwds": [str(Path.cwd())]}},
        ]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
        command = [self.programs["codex"], "app-server"]
        with subprocess.Popen(command, env=self.environment, **pipes) as server:
            print(*map(json.dumps, requests), sep="\n", file=server.stdin, flush=True)
            listed = next(each for each in map(json.loads, server.stdout) if each.get("id") == 2)
        return listed["result"]["data"][0]["hooks"]

    def trust_codex_hooks(self):
        """What a user does in /hooks."""
        hooks = self.codex_hooks()
        with (self.home / ".codex/config.toml").open("a") as config:
            for hook in hooks:
                config.write(f'\n[hooks.state."{hook["key"]}"]\n')
                # For a plugin's hook, a second hash covers the plugin's files.
                own, _, content = hook["currentHash"].partition("/")
                config.write(f'trusted_hash = "{own}"\n')
                config.write(f'trusted_content_hash = "{content}"\n' if content else "")
