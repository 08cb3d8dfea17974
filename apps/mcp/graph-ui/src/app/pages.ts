import {
  ArrowDownUp,
  Bot,
  Compass,
  GitPullRequestArrow,
  History,
  Inbox,
  Layers,
  type LucideIcon,
  Waypoints,
} from "lucide-react";
import type { Page } from "../lib/address";

/** Each page's icon, and the key that follows G to reach it. */
export const PAGE_MARKS: Record<Page, { icon: LucideIcon; key: string }> = {
  context: { icon: Compass, key: "c" },
  inbox: { icon: Inbox, key: "i" },
  memories: { icon: Layers, key: "m" },
  proposals: { icon: GitPullRequestArrow, key: "p" },
  activity: { icon: History, key: "a" },
  graph: { icon: Waypoints, key: "g" },
  files: { icon: ArrowDownUp, key: "f" },
  agent: { icon: Bot, key: "b" },
};
