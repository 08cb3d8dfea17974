import * as activity from "./activity";
import * as agent from "./agent";
import * as brief from "./brief";
import * as context from "./context";
import * as failures from "./failures";
import * as files from "./files";
import * as graph from "./graph";
import * as list from "./list";
import * as memory from "./memory";
import * as proposals from "./proposals";
import * as relations from "./relations";
import * as review from "./review";
import * as sample from "./sample";
import * as shell from "./shell";
import * as terms from "./terms";

export const en = {
  ...activity.en,
  ...agent.en,
  ...brief.en,
  ...context.en,
  ...failures.en,
  ...files.en,
  ...graph.en,
  ...list.en,
  ...memory.en,
  ...proposals.en,
  ...relations.en,
  ...review.en,
  ...sample.en,
  ...shell.en,
  ...terms.en,
};

export const ja: typeof en = {
  ...activity.ja,
  ...agent.ja,
  ...brief.ja,
  ...context.ja,
  ...failures.ja,
  ...files.ja,
  ...graph.ja,
  ...list.ja,
  ...memory.ja,
  ...proposals.ja,
  ...relations.ja,
  ...review.ja,
  ...sample.ja,
  ...shell.ja,
  ...terms.ja,
};
