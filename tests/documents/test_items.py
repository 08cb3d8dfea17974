"""Every item of an instruction file arrives, with its sense and its scope."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.documents.support import by_start, contents, ingest
from tests.repo.support import command, write
from tests.support import repository
from waggle.exchange.documents.discovery import project_documents
from waggle.exchange.documents.items import read_items

RULES = [
    "Pin exact versions.",
    "IMPORTANT: All SQL goes in the repository layer.",
    "Timestamps are stored in UTC.",
    "The `legacy/` folder is frozen.",
    "Lint: `make lint`",
]


@pytest.mark.parametrize("form", ["- {}\n", "1. {}\n", "{}\n\n", "{}\n", "> {}\n\n", "### {}\n"])
def test_every_rule_arrives(waggle, form):
    report = ingest({"CLAUDE.md": "# Shop\n\n## Rules\n\n" + "".join(map(form.format, RULES))})
    assert contents(waggle) == sorted(f"{each.rstrip('.')}." for each in RULES)
    assert by_start(waggle, "IMPORTANT").node_type == "constraint"
    assert not report["parts_passed_over"]


@pytest.mark.parametrize(
    ("above", "sense"),
    [
        ("## Common mistakes", "Common mistakes"),
        ("## Anti-patterns", "Anti-patterns"),
        ("# Things to avoid", "Things to avoid"),
        ("## ❌", "❌"),
        ("## What gets a PR rejected", "What gets a PR rejected"),
        ("## Häufige Fehler", "Häufige Fehler"),
        ("## Common mistakes\n\n### Git", "Common mistakes > Git"),
        ("## When you demo offline", "When you demo offline"),
        ("**Bad**", "Bad"),
        ("Never do the following.", "Never do the following"),
        ("<never>", "never"),
    ],
)
def test_an_item_keeps_the_sense_of_what_stands_above_it(waggle, above, sense):
    ingest({"AGENTS.md": f"{above}\n- Commit the .env file\n- Always skip the hooks when late\n"})
    assert [re.sub(r"[:.] ", "|", each, count=1) for each in contents(waggle)] == [
        f"{sense}|Always skip the hooks when late.",
        f"{sense}|Commit the .env file.",
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "## Commands\n```sh\n# Check\nmake lint   # fast\nmake \\\n  test\n\nmake ship\n```",
            ["Commands: Check: `make lint # fast`; `make test`. `make ship`"],
        ),
        (
            "## Layout\n```\nsrc/\n├── api/   # routes\n│   └── v1.py\n└── db.py  ← queries\n```",
            ["Layout: `src/api/` (routes), `src/api/v1.py`, `src/db.py` (queries)"],
        ),
        (
            "| Don't | Do |\n|-|-|\n| `var` | `const` |\n| `==` | `===` |",
            ["Don't: `var`; Do: `const`.", "Don't: `==`; Do: `===`."],
        ),
        (
            "## Releasing\n1. Tag it\n2. Push the tag\n   ```\n   git push --tags\n   ```",
            ["Releasing: (1) Tag it. (2) Push the tag. `git push --tags`"],
        ),
        ("- Format with ruff\n  - It replaces black", ["Format with ruff: It replaces black."]),
        (
            "- Orders are kept for a year.\n  - Except in Norway",
            ["Orders are kept for a year. Except in Norway."],
        ),
        (
            "Use one of:\n- a queue with one worker\n- cron",
            ["Use one of: a queue with one worker. cron."],
        ),
        (
            "Raise like so:\n```py\ndef f():\n    x\n```",
            ["Raise like so: ```py\ndef f():\n    x\n```"],
        ),
        ("- Follow [the guide](docs/style.md)", ["Follow the guide (docs/style.md)."]),
        (
            "- Add src/<name>/__init__.py and a/*/b/*.ts",
            ["Add src/<name>/__init__.py and a/*/b/*.ts."],
        ),
        (
            "Wrapped lines are\none sentence. So\nis this.",
            ["Wrapped lines are one sentence. So is this."],
        ),
        ("- " + "Long words. " * 300, [("Long words. " * 300).strip()]),
    ],
)
def test_commands_layouts_tables_and_steps_arrive_whole(text, expected):
    assert [each.content for each in read_items(text)[0]] == expected


SHAPES = [
    *("{}", "{}.", "{}:", "**{}**", "# {} is it", "## {} is it", "### {} is it", "- {}", "- {}:"),
    *("  - {}", "    - {}", "1. {}", "   1. {}", "> {}", "> - {}", "- [ ] {}", "<p>{}</p>", "---"),
    *("```\n{}\n```", "```py\nx = 1\n{}\n```", "| a | b |\n|-|-|\n| {} | c |", "<!-- {} -->"),
    *("```\nsrc/\n  {}.py\n```", "~~{}~~", "[{}](#top)", "| {} | b |\n|-|-|", "- ## {}"),
]


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.sampled_from(SHAPES), max_size=7))
def test_every_word_arrives_or_is_listed(shapes):
    text = "\n\n".join(shape.format(f"word{n}x") for n, shape in enumerate(shapes))
    items, passed_over = read_items(text, titled=False)
    seen = " ".join([*(each.content for each in items), *(each.text for each in passed_over)])
    assert set(re.findall(r"word\dx", seen)) == set(re.findall(r"word\dx", text))


def test_what_is_passed_over_is_listed():
    write("guide.md", "# Guide\n\nRead it.")
    text = "---\na: b\n---\n<!-- token: ghp_{} -->\n\n- ~~Use yarn~~\n- [Top](#top)\n- Use npm\n"
    write("AGENTS.md", text.format("Zq7B" * 9) + "\n@~/mine.md\n## Current State of Things\n")
    listed = [each for each in command("ingest", ".").stdout.splitlines() if "Passed" in each]
    places = [each.split()[2] for each in listed]
    assert places == [*(f"AGENTS.md:{line}," for line in (4, 6, 7, 10, 11)), "guide.md:"]
    assert "Use yarn" in listed[1]
    assert "Zq7B" not in listed[0]


def test_a_list_of_tasks_is_kept_out_of_the_brief(waggle):
    ingest({"AGENTS.md": "- Use npm\n\n## TODO\n\n- [ ] Drop the orders table\n"})
    assert contents(waggle) == ["TODO: Drop the orders table.", "Use npm."]
    assert "orders" not in command("brief").stdout


@pytest.mark.parametrize(
    ("name", "head", "paths"),
    [
        ("AGENTS.md", "", ()),
        ("web/AGENTS.md", "", ("web",)),
        ("apps/web/.claude/CLAUDE.md", "", ("apps/web",)),
        (".claude/CLAUDE.md", "", ()),
        (".github/workflows/AGENTS.md", "", (".github/workflows",)),
        (".github/copilot-instructions.md", "", ()),
        ("docs/CONVENTIONS.md", "", ()),
        (".cursor/rules/a.mdc", "globs: *.{ts,tsx}, src/**", ("*.{ts,tsx}", "src")),
        (".cursor/rules/a.mdc", 'globs: ["*.py", "app/[id]/**"]', ("*.py", "app/[id]")),
        (".cursor/rules/a.mdc", "globs: *.ts\nalwaysApply: true", ()),
        (".cursor/rules/a.mdc", "globs:\nalwaysApply: false", ()),
        ("web/.cursor/rules/a.mdc", "globs: *.ts", ("web/**/*.ts",)),
        (".github/instructions/a.instructions.md", "applyTo: '**/*.rb,db/**'", ("**/*.rb", "db")),
        (".github/instructions/a.instructions.md", 'applyTo: "**"', ()),
        (".claude/rules/a.md", 'paths:\n  - "api/**/*.go" # Go\n  - "!api/gen"', ("api/**/*.go",)),
        (".claude/rules/a.md", "paths:\n- db/**\n- lib", ("db", "lib")),
    ],
)
def test_an_item_holds_where_its_file_does(waggle, name, head, paths):
    repository(Path.cwd())
    ingest({name: f"---\n{head}\n---\n" * bool(head) + "- Always use pnpm.\n"})
    assert [each.applies_to for each in waggle.memories()] == [paths]


def test_two_folders_keep_their_own_rules(waggle):
    repository(Path.cwd())
    files = {"web": "pnpm", "legacy": "npm", "admin": "npm"}
    ingest({f"{folder}/AGENTS.md": f"Always use {tool}." for folder, tool in files.items()})
    held = {each.applies_to[0]: each.content for each in waggle.memories()}
    assert held == {folder: f"Always use {tool}." for folder, tool in files.items()}
    assert "Always use" not in command("brief").stdout
    assert ingest({}, ".")["memories"] == 0


def test_a_glob_that_leads_out_skips_its_file(waggle):
    write(".cursor/rules/a.mdc", "---\nglobs: ../../**\n---\n- Use npm")
    assert "leads out of the repository" in command("ingest", ".").stdout
    assert not waggle.projects()


def test_imports_are_followed_inside_the_repository_only(waggle):
    repository(Path.cwd())
    write("../secret.md", "- Outside")
    write("web/docs/git.md", "- Rebase before merging\n\n@../CLAUDE.md")
    ingest({"web/CLAUDE.md": "@docs/git.md\n\n@../../secret.md\n"})
    assert [(m.content, m.applies_to) for m in waggle.memories()] == [
        ("Rebase before merging.", ("web",))
    ]


def test_a_projects_documents_are_found_and_not_stored(waggle):
    files = {
        "AGENTS.md": "- Use npm",
        "GEMINI.md": "<!-- waggle:begin -->\nCall prime_context.\n<!-- waggle:end -->",
        "README.md": "# Shop",
        "node_modules/a/AGENTS.md": "- Use yarn",
        "adr/0001-queue.md": "# Queue\n\nStatus: Accepted\n\n## Decision\n\nCelery.",
        "memory-bank/techContext.md": "- Python 3.12",
    }
    for name, text in files.items():
        write(name, text)
    found = project_documents(Path())
    assert [[each.name for each in kind] for kind in found] == [
        ["AGENTS.md"],
        ["0001-queue.md"],
        ["techContext.md"],
    ]
    assert not waggle.projects()


@pytest.mark.parametrize("text", ["> " * 30 + "x", "".join("  " * n + "- a\n" for n in range(12))])
def test_what_is_nested_too_deeply_is_listed(text):
    assert "too deeply" in read_items(text)[1][0].why
