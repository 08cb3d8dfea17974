"""Asks Claude Code one question, with its tools, servers, skills and hooks turned off."""

from waggle.clients.headless.run import SYSTEM_PROMPT, Run, as_message


def ask_claude(run: Run, prompt: str) -> str:
    return run.output(
        "--print",
        # Unlike --bare, this keeps the stored sign-in.
        "--safe-mode",
        "--tools=",
        "--strict-mcp-config",
        "--disable-slash-commands",
        "--no-session-persistence",
        "--system-prompt",
        SYSTEM_PROMPT,
        prompt=as_message(prompt),
        # Even without tools, it would read any file that the prompt names after an @.
        CLAUDE_CODE_DISABLE_ATTACHMENTS="1",
    ).strip()
