// Runs the cases that the Python engine runs too, against the private copy.
import { fileWith, testFile } from "./test-support";
import { expect, test } from "vitest";
import type { Failure, NewProposal, Verdict } from "../data/types";
import { isRow, type Row } from "./abhi-file";
import { loadCopy, privateWorkspace as workspace } from "./tab";

interface Step {
  do: "brief" | "detail" | "recall" | "propose" | "review" | "apply";
  id: string;
  query: string;
  change: NewProposal;
  verdict: Verdict;
  expect: Row;
}

const shared = JSON.parse(testFile("web/engine_cases.json").toString());

function perform(step: Step, names: Row): Promise<object> {
  const id = String(names[step.id] ?? step.id);
  const actions = {
    brief: () => workspace.brief(),
    detail: () => workspace.detail(id),
    recall: () => workspace.recall(step.query, 1),
    propose: () => workspace.propose(step.change, "agent"),
    review: () => workspace.review(id, step.verdict),
    apply: () => workspace.apply(id, "agent"),
  };
  return actions[step.do]().catch(({ code }: Failure) => ({ error: code }));
}

function check(result: unknown, expected: unknown, names: Row): void {
  if (Array.isArray(expected)) {
    expect(result).toHaveLength(expected.length);
    expected.forEach((each, at) => check((result as unknown[])[at], each, names));
  } else if (isRow(expected)) {
    expect((result as Row).error).toBe(expected.error);
    for (const [name, each] of Object.entries(expected)) check((result as Row)[name], each, names);
  } else if (String(expected).startsWith("$"))
    expect(result).toBe((names[String(expected)] ??= result));
  else expect(result).toBe(expected);
}

test.each(Object.entries<Step[]>(shared.cases))("%s", async (_, steps) => {
  await loadCopy(await fileWith(shared.nodes, shared.edges), "shop.abhi", "shop", "person");
  const names = {};
  for (const step of steps) check(await perform(step, names), step.expect, names);
});
