import json
from pathlib import Path

import pytest

from tests.repo.support import command, commit, write
from tests.support import files_holding, git, repository, statuses
from waggle.exchange.documents.ingest import ingest_documents

BODY = "\n\n## Context\n\nOrders pile up.\n\n## Decision\n\nWe will queue them.\n"


def ingest(waggle, **files):
    for name, text in files.items():
        write(f"adr/{name.lstrip('_')}.md", text)
    report = ingest_documents(waggle, list(Path("adr").iterdir()))
    assert not report.skipped
    return report


def by_file(waggle):
    return {Path(m.anchors[0].target).stem: m for m in waggle.memories(include_superseded=True)}


@pytest.mark.parametrize(
    "head",
    [
        "# 1. Queue orders\n\nDate: 2024-03-05\n\n## Status\n\nRejected",
        "\ufeff# ADR-001: Queue orders\r\n\r\n**Status:** ❌ REJECTED\r\n**Date:** March 5th, 2024",
        "# Queue orders\n\n* __Status__: rejected <!-- accepted | proposed -->\n* Date: 5 Mar 2024",
        "---\ntitle: Queue orders\nStatus: 'rejected'\ndate: 2024/03/05\n---",
        "# Queue orders\n\n| Status | Date | By |\n|-|-|-|\n| Rejected | 5 March 2024 | Us |",
        "# Queue orders\n\n| | |\n|-|-|\n| **Status** | Rejected |\n| Date | 2024.3.5 |",
        "Queue orders\n===\n\n## Status: Rejected (2024-03-05)",
        "# 001 - Queue orders\n\n**Status**\n\n~~Accepted~~ Rejected\n\n**Date**\n\n2024年3月5日",
        "# Queue orders\n\n> Status: Not accepted | Date: 05-Mar-2024",
        "# Queue orders\n\n## Status\n\n- Proposed 2024-03-05\n- Rejected 2024-04-01",
    ],
)
def test_status_date_and_reason_in_any_template(waggle, head):
    ingest(waggle, _0001=head + BODY)
    (memory,) = waggle.memories()
    assert (memory.node_type, memory.label) == ("note", "Queue orders")
    assert memory.content == "Rejected: Queue orders. We will queue them."
    assert (str(memory.valid_from.date()), memory.reason) == ("2024-03-05", "Orders pile up.")
    assert memory.anchors[0].target == "adr/0001.md"


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("Status: Superseded by [the next](./0002.md)", "", "replaced"),
        ("Status: superceded by ADR-0002", "", "replaced"),
        ("Status: Accepted, later superseded by 2", "", "replaced"),
        ("Status: Superseded on 2024-01-02 by #2", "", "replaced"),
        ("## Status\n\nSuperseded by:\n\n- [Two](0002.md)", "", "replaced"),
        ("Status: Deprecated in favour of ADR 2", "", "replaced"),
        ("Status: Superseded\nSuperseded-by: 0002", "", "replaced"),
        ("> **Note:** This ADR has been superseded by [ADR 2][n].\n\n[n]: 0002.md", "", "replaced"),
        ("", "Status: Accepted (supersedes ADR-001)", "replaced"),
        ("", "## Supersedes\n\n- [One](0001.md)", "replaced"),
        ("", "It was slow. This decision replaces [ADR 1](/adr/1).", "replaced"),
        ("", "ADR 1 is superseded by this record.", "replaced"),
        ("Status: Partially superseded by ADR 2", "Supersedes ADR 1", "linked"),
        ("Status: Superseded by ADR 2", "This supersedes the retry section of ADR 1.", "linked"),
        ("Status: Accepted\nAmended by: [Two](0002.md)", "", "linked"),
        ("", "Status: Proposed\nSupersedes: 1", "linked"),
        ("## Status\n\nSuperseded\n\nSee [Two](0002.md)", "", "replaced"),
        ("## Status\n\nAccepted\n\nSuperseded by: N/A", "", "apart"),
        ("## Status\n\nAccepted\n\nThe old broker is deprecated.", "", "apart"),
        ("", "This does not supersede ADR 1.", "apart"),
        ("", "Kafka replaces the broker that ADR 1 mentions.", "apart"),
        ("", "Status: Accepted\nSupersedes: none", "apart"),
    ],
)
def test_supersession_on_either_side(waggle, old, new, outcome):
    ingest(waggle, _0001=f"# One\n\n{old}{BODY}", _0002=f"# Two\n\n{new}{BODY}")
    one, two = (by_file(waggle)[each] for each in ("0001", "0002"))
    assert two.holds
    assert one.holds == (outcome != "replaced")
    assert one.superseded_by == ((two.id,) if outcome == "replaced" else ())
    assert bool(waggle.history(one.id).related) == (outcome == "linked")


def test_it_follows_edits_renames_and_deletions(waggle):
    shop = repository(Path.cwd())
    ingest(waggle, _0001=f"# One{BODY}", _0002=f"# Two\n\nSupersedes ADR 1{BODY}")
    assert ingest(waggle).memories == 0
    commit(shop)
    git(shop, "mv", "adr/0001.md", "adr/0001-one.md")
    assert ingest(waggle, _0002=f"# Two{BODY.replace('queue', 'batch')}").memories == 1
    assert statuses(waggle) == {
        "One. We will queue them.": "current",
        "Two. We will queue them.": "superseded",
        "Two. We will batch them.": "current",
    }
    waggle.forget(by_file(waggle)["0001-one"].id)
    assert ingest(waggle).memories == 0


def test_an_ambiguous_date_is_read_as_the_folder_writes_dates(waggle):
    assert "0001.md" in ingest(waggle, _0001=f"# One\n\nDate: 03/04/2024{BODY}").notices[0]
    assert not ingest(waggle, _0002=f"# Two\n\nDate: 25/04/2024{BODY}").notices
    assert str(by_file(waggle)["0001"].valid_from.date()) == "2024-04-03"


def test_bad_files_are_named_and_the_rest_is_read():
    repository(Path.cwd())
    write("adr/0001-use-a-template-engine.md", f"# Use a template engine{BODY}")
    write("adr/0002-merge.md", "# Two\n<<<<<<< HEAD\n")
    write("adr/0003-front.md", f"---\nstatus: [\n---\n# Three{BODY}")
    write("adr/0004-binary.md", "\0\0")
    write("../outside.md", f"# Five{BODY}")
    Path("adr/0005-link.md").symlink_to("../../outside.md")
    write("adr/0000-template.md", f"# Name it{BODY}")
    write("adr/README.md", f"# Records\n\nStatus: accepted{BODY}")
    write("docs/guide.md", "# Guide\n\nRead it.")
    data = json.loads(command("ingest", ".", "--json").stdout)
    assert (data["memories"], len(data["passed_over"])) == (1, 3)
    assert [Path(each["path"]).name[:4] for each in data["skipped"]] == [
        "0002",
        "0003",
        "0004",
        "0005",
    ]


def test_rules_become_constraints_and_preferences_and_follow_edits(waggle):
    rules = (
        "# Shop\n\nA web shop.\n\n- Prefer small functions\n- Lines must be under 80 characters\n\n"
        "## Never\n\n- Commit secrets\n\n"
        "<!-- waggle:begin -->\nAlways call prime_context.\n<!-- waggle:end -->\n"
    )

    def holding(text):
        write("AGENTS.md", text)
        write("CLAUDE.md", "- Never: Commit secrets")
        ingest_documents(waggle, [Path("AGENTS.md"), Path("CLAUDE.md")])
        return sorted((each.node_type, each.content) for each in waggle.memories())

    first = holding(rules)
    assert first == [
        ("constraint", "Lines must be under 80 characters."),
        ("constraint", "Never: Commit secrets."),
        ("fact", "A web shop."),
        ("preference", "Prefer small functions."),
    ]
    edited = holding(rules.replace("80", "100").replace("- Prefer small functions\n", ""))
    assert edited == [("constraint", "Lines must be under 100 characters."), *first[1:3]]
    assert any(each.supersedes for each in waggle.memories())
    assert holding(rules) == first


@pytest.mark.parametrize(
    ("name", "text"),
    [
        (
            "0001.md",
            "+++\ntitle = 'Queue orders'\ndate = 2024-03-05\n[extra]\nstatus = 'rejected'\n+++"
            + BODY,
        ),
        (
            "0001.md",
            "\n\n---  \ntitle: Queue orders\ndate: 2024-03-05\nstatus: rejected\n..." + BODY,
        ),
        (
            "0001.md",
            f"# Queue orders\n\n- Status: rejected\n- Date: 5 March 2024{BODY}".replace(
                " ", "\xa0"
            ),
        ),
        ("0001.md", "# Queue orders\n\n- 状態：却下\n- 日付：２０２４年 ３月 ５日" + BODY),
        (
            "0001 注文.adoc",
            "= 1. Queue orders\n\nDate: 2024-03-05\n\n== Status\n\nRejected"
            + BODY.replace("#", "="),
        ),
        (
            "0001.rst",
            "============\nQueue orders\n============\n\n:Status: Rejected\n:Date: 2024-03-05\n\n"
            "Context\n~~~~~~~\nOrders pile up.\n\nDecision\n~~~~~~~~\nWe will queue them.\n",
        ),
    ],
)
def test_other_markup_and_languages(waggle, name, text):
    write(f"adr/{name}", text)
    assert not ingest(waggle).notices
    (memory,) = waggle.memories()
    assert memory.content == "Rejected: Queue orders. We will queue them."
    assert (str(memory.valid_from.date()), memory.reason) == ("2024-03-05", "Orders pile up.")


@pytest.mark.parametrize(
    ("old", "new", "outcome"),
    [
        ("ADR-0002により置き換えられました", "承認済み", "replaced"),
        ("廃止（[ADR-0002](0002.md) で置換）", "採用", "replaced"),
        ("置き換え済み（ADR-0002）", "採用", "replaced"),
        ("承認済み", "承認済み（ADR-0001 を置き換える）", "replaced"),
        ("承認済み", "承認\n\n## 補足\n\nこの決定は ADR-0001 を置き換える。", "replaced"),
        ("承認済み", "承認済み（ADR-0001 の一部を置き換える）", "linked"),
        ("承認済み", "提案中（ADR-0001 を置き換える）", "linked"),
        ("承認済み", "承認\n\n## 補足\n\nこの決定は ADR-0001 を置き換えない。", "apart"),
        ("承認済み", "承認\n\n## 補足\n\nサーバーは 1 を置き換える。", "apart"),
    ],
)
def test_japanese_records(waggle, old, new, outcome):
    body = "\n\n## 背景と課題\n\n注文が滞る\n\n## 決定 (Decision)\n\nキューを使う。\n"
    heads = (f"# 1. 注文の処理\n\n## ステータス\n\n{old}", f"# 2. 再送\n\n## ステータス\n\n{new}")
    assert not ingest(waggle, _0001=heads[0] + body, _0002=heads[1] + body).notices
    one, two = (by_file(waggle)[each] for each in ("0001", "0002"))
    assert (one.content, one.reason) == ("注文の処理。 キューを使う。", "注文が滞る。")
    assert two.holds
    assert one.superseded_by == ((two.id,) if outcome == "replaced" else ())
    assert bool(waggle.history(one.id).related) == (outcome == "linked")


def test_what_is_not_understood_is_said(waggle):
    (notice,) = ingest(waggle, _0001=f"# One\n\nStatus: Hylätty{BODY}").notices
    assert "0001.md: Its status is not understood" in notice
    (note,) = waggle.memories()
    assert (note.node_type, note.content[:20]) == ("note", "Status unknown: One.")
    write("guide.md", "# Guide\n\nRead it.")
    assert "guide.md was passed over" in command("ingest", "guide.md").stdout


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("**Don't**\n\n- Use var", "Don't: Use var."),
        ("## Never\n\n### Scripts\n\n- Use var", "Never > Scripts: Use var."),
        ("## Anti-patterns\n\n- Use var", "Anti-patterns: Use var."),
        ("## Do's and Don'ts\n\n- Use const", "Use const."),
        ("## 禁止事項\n\n- var を使う", "禁止事項: var を使う。"),
        ("以下は禁止：\n\n- var を使う", "以下は禁止: var を使う。"),
        ("\n---\nglobs: *.ts\nalwaysApply: never\n---\n- Use const", "Use const."),
    ],
)
def test_a_rule_keeps_the_words_that_turn_it_round(waggle, text, rule):
    write("AGENTS.md", text)
    ingest_documents(waggle, [Path("AGENTS.md")])
    assert list(statuses(waggle)) == [rule]


def test_markup_and_shortening_let_no_secret_through(waggle, home):
    token = "ghp_" + "Zq7B" * 9
    secrets = f"<private>Osprey</private> and password=*Kestrel9*x1. {'Word ' * 126}{token}"
    ingest(waggle, _0001=f"# One{BODY}\n{secrets}", AGENTS=f"- Never print {secrets}")
    assert len(waggle.memories()) == 2
    assert not any(files_holding(home, each) for each in ("Osprey", "Kestrel", token[:12]))


def test_a_worktree_inside_the_repository_is_not_read_twice(waggle):
    shop = repository(Path.cwd())
    write("adr/0001.md", f"# One{BODY}")
    commit(shop)
    git(shop, "worktree", "add", "trees/spike")
    assert json.loads(command("ingest", ".", "--json").stdout)["files"] == 1
