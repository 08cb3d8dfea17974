"""Asks Codex one question, with its tools, servers, skills and hooks turned off."""

import json

from waggle.clients.headless.run import (
    SYSTEM_PROMPT,
    ReaderError,
    Run,
)

# No setting stops it from acting on this sign, so the model gets a look-alike, and the answer gets
# the sign back. An escaping backslash would spoil what the model quotes.
_SMALL_DOLLAR = "\N{SMALL DOLLAR SIGN}"
_FEATURES_OFF = (
    "apps",
    "code_mode",
    "code_mode_only",
    "goals",
    "hooks",
    "image_generation",
    "memories",
    "multi_agent_v2",
    "plugins",
    "shell_snapshot",
    "shell_tool",
    "sleep_tool",
    "tool_suggest",
    "unbounded_connection_retries",
    "view_image",
)
# Not --disable, which fails on a feature that this version does not know.
_SETTINGS = (
    *(f"features.{each}=false" for each in _FEATURES_OFF),
    "agents.enabled=false",
    "tools.experimental_request_user_input.enabled=false",
    "tools.update_plan.enabled=false",
    "web_search=disabled",
    "skills.include_instructions=false",
    "notify=[]",
    "approval_policy=never",
    "project_doc_max_bytes=0",
    "include_permissions_instructions=false",
    "include_environment_context=false",
)
# A model's entry in the catalog brings tools that no setting turns off.
_MODEL_WITHOUT_TOOLS: dict[str, object] = {
    "apply_patch_tool_type": None,
    "experimental_supported_tools": [],
    "multi_agent_version": None,
    "shell_type": "disabled",
    "supports_search_tool": False,
    "tool_mode": None,
}


def ask_codex(run: Run, prompt: str) -> str:
    settings = [f"--config={each}" for each in _SETTINGS]
    try:
        models = json.loads(run.output(*settings, "debug", "models"))["models"]
        catalog = {"models": [each | _MODEL_WITHOUT_TOOLS for each in models]}
        # An empty table would be merged with the user's, so each server has to be named.
        servers = ",".join(
            json.dumps(each["name"], ensure_ascii=False) + "={enabled=false}"
            for each in json.loads(run.output(*settings, "mcp", "list", "--json"))
        )
    except (ValueError, LookupError, TypeError) as error:
        raise ReaderError(
            "Codex did not list its models and servers as expected, so its tools cannot be "
            "turned off. Update Codex and Waggle, or name another reader."
        ) from error
    run.write("models.json", json.dumps(catalog))
    run.write("system.md", SYSTEM_PROMPT)
    answer = run.output(
        "exec",
        "--ephemeral",
        "--skip-git-repo-check",
        "--sandbox=read-only",
        *settings,
        f"--config=mcp_servers={{{servers}}}",
        f"--config=model_catalog_json={run.folder / 'models.json'}",
        f"--config=model_instructions_file={run.folder / 'system.md'}",
        "-",
        # $name would bring in a skill.
        prompt=prompt.replace("$", _SMALL_DOLLAR),
    )
    return answer.replace(_SMALL_DOLLAR, "$").strip()
