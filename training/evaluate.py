"""Scores capture's final verdicts, cross-validated by project, and shows what each rule earns.

    python -m training.evaluate DATA [--briefs] [--rules]

It needs no training library. `--rules` runs everything again without each rule in turn, which takes
about an hour.
"""

import argparse
from collections import defaultdict
from collections.abc import Iterator, MutableMapping
from contextlib import contextmanager
from pathlib import Path

from benchmarks.harness import print_table
from training.members import hold_out
from training.outcomes import Remembering, Tally, example_set, outcomes, real_set, tidy_set
from training.real import FOLDS, RealProject, covered, real_projects, written_prompts
from waggle.capture.compare.rules import RULES
from waggle.capture.extract.forms import DISQUALIFIERS, FORMS
from waggle.capture.extract.plain import may_settle, plain_statements
from waggle.capture.extract.sentences import read_prompt
from waggle.embedding.loader import load_model
from waggle.settings import DEFAULT_MODEL

COMPARED = ("Replacements right", "Challenges right", "True facts retired", "Replaced facts marked")


def share(cases: list[bool]) -> str:
    return f"{sum(cases) / len(cases):.2f} ({sum(cases)} of {len(cases)})" if cases else ""


def requests(real: list[RealProject]) -> Tally:
    tally: Tally = defaultdict(list)
    for project in real:
        hold_out(project.fold)
        asked = {each["id"] for each in project.prompts if may_settle(each["text"])}
        tally["Prompts with the request"] += [each["id"] in asked for each in project.prompts]
        tally["Core facts that it reaches"] += [
            not asked.isdisjoint(each["messages"])
            for each in project.facts
            if each["weight"] == "core" and each["by"] != "agent"
        ]
    return tally


def statements(real: list[RealProject]) -> Tally:
    """For each statement that capture calls plain, whether the labels do too."""
    tally: Tally = defaultdict(list)
    labelled = [
        ("Real", p.fold, each["text"], p.marks[each["id"]])
        for p in sorted(real, key=lambda project: project.fold)
        for each in p.prompts
    ]
    labelled += sorted(
        ("Model-written", at % FOLDS, *each) for at, each in enumerate(written_prompts())
    )
    held_out = -1
    for source, fold, text, marks in labelled:
        if fold != held_out:
            hold_out(held_out := fold)
        tally[source] += [
            covered(marks, "plain", each.start, each.end) > 0.45
            for each in plain_statements(read_prompt(text))
        ]
    return tally


@contextmanager
def without(table: MutableMapping[str, object], name: str) -> Iterator[None]:
    whole = dict(table)
    del table[name]
    try:
        yield
    finally:
        # Order matters, so the table is filled anew.
        table.clear()
        table.update(whole)


def print_extraction_rules(real: list[RealProject]) -> None:
    rows = [("With all", *map(share, statements(real).values()))]
    for table in (FORMS, DISQUALIFIERS):
        for name in list(table):
            with without(table, name):
                rows.append((f"Without: {name}", *map(share, statements(real).values())))
    print_table(("Plain statements that are labelled so", "Real", "Model-written"), rows)


def print_comparison_rules(projects: list, model: Remembering) -> None:
    def row(title: str) -> tuple[str, ...]:
        tally = outcomes(projects, model)[0]
        return title, *(share(tally[each]) for each in COMPARED)

    rows = [row("With all")]
    for name in list(RULES):
        with without(RULES, name):
            rows.append(row(f"Without: {name}"))
    print_table(("All three sets", *COMPARED), rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds public/ and conversations/")
    parser.add_argument("--briefs", action="store_true", help="print the real projects' briefs")
    parser.add_argument("--rules", action="store_true", help="show what each rule earns")
    given = parser.parse_args()
    real, model = real_projects(given.data), Remembering(load_model(DEFAULT_MODEL))
    sets = {
        "Real": real_set(given.data),
        "Model-written, unseen": tidy_set(given.data),
        "Training examples": list(example_set()),
    }
    if given.rules:
        print_extraction_rules(real)
        print_comparison_rules([each for projects in sets.values() for each in projects], model)
        return
    results = [outcomes(projects, model) for projects in sets.values()]
    if given.briefs:
        print("\n".join(results[0][1]), end="\n\n")
    rows = [(name, *(share(tally[name]) for tally, _ in results)) for name in results[0][0]]
    print_table(("Measure", *sets), rows)
    print_table(("Measure", "Real"), [(k, share(v)) for k, v in requests(real).items()])


if __name__ == "__main__":
    main()
