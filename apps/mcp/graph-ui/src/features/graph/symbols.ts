// How statuses and kinds of relation look, on the canvas and in the legend.
import type { Mark } from "../../data/memory";
import type { RelationKind } from "../../data/types";

export const LINES: Record<RelationKind, { color: string; dash: number[] }> = {
  updates: { color: "accent-text", dash: [] },
  contradicts: { color: "danger", dash: [5, 4] },
  depends_on: { color: "decision", dash: [] },
  part_of: { color: "concept", dash: [] },
  derived_from: { color: "fact", dash: [] },
  relates_to: { color: "note", dash: [] },
  similar_to: { color: "note", dash: [2, 4] },
  challenges: { color: "accent-text", dash: [2, 3] },
};

interface StatusLook {
  /** An SVG path within 8 of the origin. Each status has its own, so none rests on colour. */
  shape: string;
  ink: string;
  paper: string;
  /** It is filled, and stays large from far away. */
  stands?: boolean;
}

const PAST = { ink: "faint", paper: "canvas" };
const DOUBT = { ink: "accent-text", paper: "accent-soft", stands: true };

export const STATUSES: Record<Mark, StatusLook> = {
  disputed: { shape: "M0-7 7 6H-7Z", ink: "danger", paper: "danger-soft", stands: true },
  challenged: { ...DOUBT, shape: "M0-7 7 0 0 7-7 0Z" },
  check: { ...DOUBT, shape: "M-5-5H5V5H-5Z" },
  unsettled: { ...DOUBT, shape: "M0 7 7-6H-7Z" },
  pinned: {
    shape: "M0-7 2-2 7-2 3 1.5 4.5 7 0 3.5-4.5 7-3 1.5-7-2-2-2Z",
    ink: "good",
    paper: "good-soft",
    stands: true,
  },
  noticed: { shape: "M-5 0A5 5 0 1 0 5 0 5 5 0 1 0-5 0", ink: "soft", paper: "line" },
  superseded: { ...PAST, shape: "M-5-5 5 5M5-5-5 5" },
  dismissed: { ...PAST, shape: "M-6 0H6" },
  elsewhere: { ...PAST, shape: "M0 6V0L-5-6M0 0 5-6" },
  dropped: { ...PAST, shape: "M-5-3 0 4 5-3" },
};
