"""How much of an instruction file arrives whole.

    python -m benchmarks.instruction_files FILE...

An item is a paragraph, a list item's paragraph, a table's row or a line of code. It arrives whole
if one memory has all its words in their order. Each file goes through `ingest` into a new store.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

_FRONT_MATTER = re.compile(r"\A---\n.*?\n---\n", re.DOTALL)


def _words(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text)


def _items(text: str) -> Iterator[tuple[str, str]]:
    """Yields each item with its kind."""
    tokens = MarkdownIt().enable("table").parse(_FRONT_MATTER.sub("", text))
    for node in SyntaxTreeNode(tokens).walk():
        if node.type in ("fence", "code_block", "html_block"):
            yield from (("lines of code", each) for each in node.content.splitlines())
        elif node.type == "paragraph" or (node.parent and node.parent.type == "tbody"):
            yield "text", " ".join(each.content for each in node.walk() if each.type == "inline")


def _memories(path: Path) -> list[list[str]]:
    with tempfile.TemporaryDirectory() as home:
        (project := Path(home, "project")).mkdir()
        shutil.copy(path, project)
        environment = {"HOME": home, "PATH": os.environ["PATH"], "WAGGLE_MODEL": "deterministic"}
        for arguments in (["ingest", path.name], ["list", "--json"]):
            command = [sys.executable, "-m", "waggle", *arguments]
            output = subprocess.check_output(command, cwd=project, env=environment)
    return [_words(each["content"]) for each in json.loads(output)["memories"]]


def _is_in(words: list[str], memory: list[str]) -> bool:
    rest = iter(memory)
    return all(each in rest for each in words)


def main() -> None:
    whole, total = Counter[str](), Counter[str]()
    for path in map(Path, sys.argv[1:]):
        memories = _memories(path)
        for kind, text in _items(path.read_text(encoding="utf-8-sig")):
            if words := _words(text):
                total[kind] += 1
                if any(_is_in(words, memory) for memory in memories):
                    whole[kind] += 1
                else:
                    print(f"Not whole, in {path}: {text[:100]!r}")
    for kind, count in total.items():
        print(f"{kind}: {whole[kind]} of {count} whole ({whole[kind] / count:.1%})")


if __name__ == "__main__":
    main()
