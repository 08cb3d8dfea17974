"""Drives an installed server over stdio with the SDK's client, in a scratch home."""

import argparse
import os
import shutil
import sys
from collections.abc import AsyncIterator, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from huggingface_hub.constants import HF_HUB_CACHE
from mcp import Client, StdioServerParameters
from rich.console import Console
from rich.progress import track

from benchmarks.datasets import Json, Project

T = TypeVar("T")
MESSAGES_A_CALL = 500


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="the folder that holds public/ and conversations/")
    beside_python = shutil.which("waggle-mcp", path=str(Path(sys.executable).parent))
    parser.add_argument("--command", default=beside_python, help="the waggle-mcp to measure")
    return parser


def progress(items: Sequence[T], description: str) -> Iterable[T]:
    return track(items, description, console=Console(stderr=True), transient=True)


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    for row in (header, ["---"] * len(header), *rows):
        print("|", " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in row), "|")
    print()


@contextmanager
def scratch_home() -> Iterator[Path]:
    with TemporaryDirectory(prefix="waggle-benchmark-") as folder:
        yield Path(folder)


def environment(home: Path) -> dict[str, str]:
    """Shares only the model cache, and what a download needs, with the real home."""
    passed_on = (
        "HF_",
        "SSL_",
        "PATH",
        "SYSTEMROOT",
        "WAGGLE_MODEL",
        "WAGGLE_BACKEND",
        "WAGGLE_NEO4J",
    )
    kept = {name: value for name, value in os.environ.items() if name.startswith(passed_on)}
    if kept.get("WAGGLE_BACKEND") == "neo4j":
        # A Neo4j outlives the scratch home, so each run has a tenant of its own there.
        kept["WAGGLE_DEFAULT_TENANT_ID"] = home.name
    return kept | {"HOME": str(home), "USERPROFILE": str(home), "HF_HUB_CACHE": HF_HUB_CACHE}


class Server:
    def __init__(self, client: Client) -> None:
        self.client = client

    async def call(self, tool: str, **given: object) -> Json:
        result = await self.client.call_tool(tool, given)
        if result.is_error:
            raise RuntimeError(f"{tool} failed: {result.content}")
        return result.structured_content

    async def feed(self, project: Project, messages_a_call: int = MESSAGES_A_CALL) -> None:
        for start in range(0, len(project.messages), messages_a_call):
            batch = project.messages[start : start + messages_a_call]
            await self.call("observe_conversation", project=project.name, messages=batch)


@asynccontextmanager
async def serve(
    command: str, home: Path, startup_mode: str = "strict", folder: Path | None = None
) -> AsyncIterator[Server]:
    parameters = StdioServerParameters(
        command=command,
        args=["serve"],
        env=environment(home) | {"WAGGLE_STARTUP_MODE": startup_mode},
        cwd=folder or home,
    )
    async with Client(parameters, validate_tool_results=False) as client:
        yield Server(client)


def message_ids(result: Json) -> list[str]:
    """The messages that a result is, or was drawn from."""
    return [result["id"]] if result["kind"] == "message" else result.get("message_ids", [])
