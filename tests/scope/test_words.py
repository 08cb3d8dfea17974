"""The words that make a rule personal, and when a project's own rule takes its place."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from waggle.capture.extract.scope_words import folder_words, personal_rules
from waggle.engine.read.precedence import clashing
from waggle.model.records import Memory
from waggle.model.times import now

PERSONAL = [
    "In all my projects, always use British spelling in comments and docs.",
    "Always use British spelling in all my projects.",
    "I prefer tabs over spaces in all of my repos.",
    "Globally, never add emoji to commit messages.",
    "Remember globally: answer in short sentences.",
    "Remember this globally: never force push to main.",
    "Use pnpm across all my projects, because it saves disk.",
    "Never add a Co-Authored-By trailer. That goes for all my projects.",
    "For every project I work on, write commit messages in the imperative.",
    "From now on, in all my projects, run the linter before committing.",
    "No matter the project, don't use default exports.",
    "In every project, always pin exact versions.",
    "fix the header. also in all my projects never use print for logging",
    "Never use semicolons in TypeScript, globally.",
    "In all my projects, commit messages must be in English.",
    "In all my projects, comments are written in British English.",
    "In all my projects I want type hints on every function.",
    "Remember that in all my projects the default branch is trunk.",
    "すべてのプロジェクトで、コメントは必ず日本語で書いてください。",
    "どのプロジェクトでもコミットメッセージは英語で書いて。",
    "全プロジェクト共通で、絵文字は使わないでください。",
    "プロジェクトを問わず、インデントはタブを使うこと。",
    "In all my projects:\n- never use emoji in commits\n- prefer pytest\nNow fix the login.",
    "For all my projects, use uv instead of pip.",
    "Always use conventional commits globally.",
    "Globally: prefer ripgrep over grep.",
    "In all my projects, never commit without asking me first.",
    "In all my Python projects, use ruff for formatting.",
]
NOT_PERSONAL = [
    "install it globally",
    "Never install packages globally.",
    "Always handle errors globally in the middleware.",
    "Update the license year in all my repos.",
    "The build is failing in all my projects.",
    "I always get ENOSPC in all my projects.",
    "Should I use pnpm in all my projects?",
    "Bump Newtonsoft in all projects.",
    "Use .NET 8 in all projects in the solution.",
    "In all our projects, always use Postgres.",
    "Show a badge for every project card.",
    "Translate this to French:\nIn all my projects, always use British spelling.",
    "Globally, sales rose 4% last year.",
    "Use the new token in all my repos.",
    "Write a script to update the README in all my repos.",
    "すべてのプロジェクトでテストを実行して。",
    "どのプロジェクトでもエラーが出る。",
    "グローバルにインストールして。",
    "Maybe I should use tabs in all my projects.",
    "In all my projects, npm doesn't work anymore.",
    "The dashboard should show the total across all my projects.",
    "The search box must search across all projects.",
    "Users should never see archived tasks in any project.",
    "Never show the delete button for any project.",
    "Write a README for all my projects.",
    "Always use the Inter font globally.",
    "Review this:\n```\nIn all my projects, always use tabs.\n```",
]


@pytest.mark.parametrize("text", PERSONAL)
def test_a_rule_for_all_projects_is_personal(text):
    assert personal_rules(text)


@pytest.mark.parametrize("text", NOT_PERSONAL)
def test_a_chore_a_question_or_a_products_projects_are_not(text):
    assert personal_rules(text) == []


@pytest.mark.parametrize(
    ("text", "rules"),
    [
        (
            "Use pnpm across all my projects, because it saves disk.",
            [("Use pnpm", "it saves disk.")],
        ),
        (
            "In all my Rust projects, never use unwrap.",
            [("In all my Rust projects, never use unwrap.", "")],
        ),
        (
            "In all my repos:\n- never use emoji\n- prefer small commits\nUse the staging host.",
            [("Never use emoji", ""), ("Prefer small commits", "")],
        ),
        (
            "全プロジェクト共通で、絵文字は使わないでください。",
            [("絵文字は使わないでください。", "")],
        ),
    ],
)
def test_the_rule_reads_on_its_own(text, rules):
    assert [(each.content, each.reason) for each in personal_rules(text)] == rules


@given(st.lists(st.sampled_from([*PERSONAL, *NOT_PERSONAL, "\n", ":", ", "]) | st.text(max_size=8)))
def test_any_text_gives_rules_in_order_that_lie_within_it(parts):
    text = " ".join(parts)
    rules = personal_rules(text)
    assert [each.start for each in rules] == sorted({each.start for each in rules})
    assert all(0 <= each.start < each.end <= len(text) and each.content for each in rules)
    assert (words := folder_words(text)) is None or words.name in text


@pytest.mark.parametrize(
    ("personal", "own", "wins"),
    [
        ("Always use British spelling in comments and docs", "Docs use American spelling", True),
        ("I prefer tabs over spaces", "Indent with four spaces", True),
        ("Always use pnpm", "We use npm here", True),
        ("Never use semicolons in TypeScript", "Always use semicolons", True),
        ("Line length is 100", "The maximum line length is 79 characters", True),
        ("Pin exact versions", "Always pin exact versions", True),
        ("コメントは日本語で書く", "コメントは英語で書くこと", True),
        ("Run the linter before committing", "Run the tests before committing", False),
        ("Never use emoji in commit messages", "Commit messages must name the ticket", False),
        ("Write comments in English", "The UI is in Japanese", False),
        ("Always use pnpm", "Publish to npm on every tag", False),
        ("Use ruff for formatting", "Use ruff for linting", False),
        ("Line length is 100", "The API is on port 80", False),
    ],
)
def test_only_a_sure_clash_leaves_a_personal_rule_out(personal, own, wins):
    personal, own = (
        Memory(t, "p", "constraint", t, "stated", now(), now()) for t in (personal, own)
    )
    assert clashing([personal], [own]) == ({personal.id: own} if wins else {})
