// One thing that waits: the question, its answers, and the conversation that it came from.
import { ChevronDown, ChevronUp } from "lucide-react";
import type { ReactNode } from "react";
import { Button, IconButton, Link } from "../../components/controls";
import { closeDialog, Dialog, showDialog } from "../../components/dialog";
import { Difference } from "../../components/difference";
import { Affected, Flags, TypeIcon } from "../../components/memory-parts";
import { Scope } from "../../components/scope";
import { InlineFailure } from "../../components/states";
import { shorten } from "../../data/memory";
import { useDetail, useProject } from "../../data/queries";
import type { Memory, Proposal } from "../../data/types";
import type { Decision } from "../../data/verdicts";
import { actorName, day, t, tOr } from "../../i18n";
import { useAddress } from "../../lib/address";
import { CorrectMemory } from "../memories/correct-memory";
import { WhyCheck } from "../memories/memory-standing";
import { Evidence } from "../memories/memory-story";
import { ProposalCard } from "../proposals/proposal-card";
import { ActionButton, type Verdict } from "../review/actions";
import { ChangeScope } from "../review/change-scope";
import type { Question } from "./questions";

const QUOTED_CHARS = 48;

function Conversation({ id }: { id: string }) {
  const { data, error } = useDetail(id);
  if (error) return <InlineFailure error={error} />;
  return data ? <Evidence {...data} /> : <div className="excerpt-room" aria-busy />;
}

/** Loads a memory's conversation ahead, so that it is there when its turn comes. */
export function Preload({ id }: { id: string }) {
  useDetail(id);
  return null;
}

interface ClaimProps {
  memory: Memory;
  label?: string;
  children?: ReactNode;
}

function Claim({ memory, label, children }: ClaimProps) {
  const address = useAddress();
  return (
    <div className="stack">
      {label && <p className="label">{label}</p>}
      <p className="prose statement">{memory.content}</p>
      {memory.reason && <p className="prose">{memory.reason}</p>}
      <p className="row wrap faint">
        <TypeIcon type={memory.node_type} />
        {t(`type.${memory.node_type}`)} · {t(`origin.${memory.origin}`)} · {day(memory.valid_from)}
        <Scope memory={memory} />
        <Flags memory={memory} />
        <Link className="aside-link" to={{ ...address, memory: memory.id }}>
          {t("inbox.open")}
        </Link>
      </p>
      {children}
      <Conversation id={memory.id} />
    </div>
  );
}

function Proposed({ proposal, excerpts, memory }: Question & { proposal: Proposal }) {
  const texts = { before: proposal.target.current_content, after: proposal.proposed_content };
  return (
    <div className="sides">
      <div className="stack">
        <p className="label">{t("proposal.current")}</p>
        <Difference {...texts} side="before" />
        {memory.reason && <p className="prose faint">{memory.reason}</p>}
        <Conversation id={memory.id} />
      </div>
      <div className="stack">
        <p className="label">
          {t("inbox.proposedBy", { name: actorName(proposal.proposed_by.id) })}
        </p>
        <Difference {...texts} side="after" />
        {proposal.reason && <p className="prose faint">{proposal.reason}</p>}
        <Affected title={t("memory.evidence")} ids={proposal.evidence_ids} />
        {excerpts.length > 0 && <Evidence excerpts={excerpts} />}
      </div>
    </div>
  );
}

function Subject({ question }: { question: Question }) {
  const { workspace } = useProject();
  const { kind, memory, earlier, proposal, replaces } = question;
  // A private copy changes by proposal only, in its own two steps.
  if (proposal && workspace.isPrivate) return <ProposalCard proposal={proposal} />;
  if (proposal) return <Proposed {...question} proposal={proposal} />;
  if (!earlier)
    return (
      <Claim memory={memory}>
        {kind === "flagged" && (
          <div className="notice stack">
            <WhyCheck memory={memory} />
          </div>
        )}
      </Claim>
    );
  const [first, second] =
    kind === "conflict"
      ? (["inbox.first", "inbox.second"] as const)
      : (["inbox.holdsNow", "inbox.saidLater"] as const);
  return (
    <div className="sides">
      <Claim memory={earlier} label={t(first)} />
      <Claim memory={memory} label={t(second)}>
        <Affected
          title={t("inbox.alsoReplaces")}
          ids={replaces.filter((id) => id !== earlier.id)}
        />
      </Claim>
    </div>
  );
}

function EditProposal({ id }: { id: string }) {
  const proposal = useProject().proposals.find(({ proposal_id }) => proposal_id === id);
  return (
    <Dialog title={t("inbox.ask.proposal")}>
      <div className="stack">
        {proposal && <ProposalCard proposal={proposal} />}
        <Button onClick={closeDialog}>{t("do.close")}</Button>
      </div>
    </Dialog>
  );
}

interface Props {
  question: Question;
  place: string;
  /** A selection or an open panel has buttons of its own. */
  disabled: boolean;
  decide: (decision: Decision) => void;
  move: (by: number) => void;
}

function Answers({ question, disabled, decide }: Props) {
  const { proposals } = useProject();
  const { kind, id, memory, earlier, earlier_id, words, choices, hasScope } = question;
  const whole = useDetail(memory.id).data?.memory;
  const answer = (verdict: Verdict, at: number) => (
    <ActionButton
      // By place, so that the focus stays on it when the next question comes.
      key={at}
      action={verdict}
      disabled={disabled}
      onClick={() =>
        decide({
          steps: [choices[verdict]!],
          about: [memory.id, earlier_id].filter(Boolean),
          done: t("done.to", {
            done: tOr(`done.${kind}.${verdict}`, t(`done.${verdict}`)),
            words: shorten((verdict === "earlier" && earlier?.content) || words, QUOTED_CHARS),
          }),
        })
      }
    >
      {tOr(`inbox.${kind}.${verdict}`, t(`review.${verdict}`))}
    </ActionButton>
  );
  // A list has only the start of a long memory.
  const editor = hasScope
    ? whole && <CorrectMemory memory={whole} />
    : choices.keep && proposals.some((each) => each.proposal_id === id) && <EditProposal id={id} />;
  if (!Object.keys(choices).length) return null;
  return (
    <div className="row wrap actions">
      {(Object.keys(choices) as Verdict[]).map(answer)}
      {(hasScope || editor) && (
        <ActionButton
          action="edit"
          disabled={disabled}
          onClick={() => editor && showDialog(editor)}
        />
      )}
      {hasScope && (
        <ActionButton
          action="scope"
          disabled={disabled}
          onClick={() => showDialog(<ChangeScope memories={[memory]} decide={decide} />)}
        />
      )}
    </div>
  );
}

export function QuestionCard(props: Props) {
  const { question, place, move } = props;
  const { kind, memory, projects } = question;
  return (
    <section className="card question" aria-labelledby="question">
      <header className="stack">
        <div className="row">
          <h2 id="question" className="grow">
            {t(`inbox.ask.${kind}`, { branch: memory.branch, projects: projects.join(", ") })}
          </h2>
          <span className="count">{place}</span>
          <div className="segments" data-repeats>
            <IconButton icon={ChevronUp} label={t("inbox.previous")} onClick={() => move(-1)} />
            <IconButton icon={ChevronDown} label={t("inbox.next")} onClick={() => move(1)} />
          </div>
        </div>
        <Answers {...props} />
      </header>
      <div className="subject" key={question.key}>
        <Subject question={question} />
      </div>
    </section>
  );
}
