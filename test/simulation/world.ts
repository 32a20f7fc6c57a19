import type { Limits } from "../../server/access/limiter.js";
import type { Agent } from "../../server/agents/agent.js";
import type { Append, Store } from "../../server/store/store.js";
import type { Browser } from "./browser.js";
import type { Clock, Host } from "./clock.js";
import type { Input, Stop } from "./inputs.js";
import type { Log } from "./log.js";
import type { ModelFault, NetworkFault } from "./script.js";
import type { Server } from "./server.js";
import type { Tab } from "./tab.js";
import type { Authorship } from "./users.js";

const guarantees = {
  stored: "each acknowledged command is in the log, once",
  once: "each effect happens at most once",
  approved: "nothing runs unapproved",
  truthful: "a call's outcome is true to its effect",
  fenced: "only the holder of a step's lease writes its output",
  deleted: "a deleted session stays deleted",
  whole: "a message is what the person or the model said",
  prompt: "each prompt is well formed",
  timeline: "a tab shows the fold of the log at its cursor",
  converges: "once faults stop, each tab shows the whole log",
  ends: "once faults stop, each run ends or visibly waits",
  own: "no text is stored as another user's",
  private: "no page shows a user's text once it can know that they have gone",
  kept: "each input is in the log, shows as unsent, or was discarded",
  ordered: "a tab's inputs arrive in order, unless one visibly stepped aside",
  fresh: "nothing that has waited ten minutes goes by itself",
  withdrawn: "nothing that Stop withdrew starts a tool",
  spared: "a late Stop ends no later turn",
  harmless: "a widget action cancels no call",
  scoped: "a call that changes something runs only in its scope",
  unmoved: "a tab keeps its conversation and its draft",
  delivered: "the end of a background call or a scheduled post is delivered once",
  settled: "the first settlement of a call stands, however early it comes",
  timely: "what waits for a time happens then, and no earlier",
  wakes: "a late result wakes the model, unless it was stopped or nobody has spoken for five runs",
  silent: "the model is silent during a handoff",
  held: "one operator at a time holds a conversation",
  resumed: "when a handoff ends, the model answers what the user wrote last",
  posted: "no edit removes what an operator or the app posted",
  patient: "a deferred call waits until it is settled, cancelled or overdue",
  single: "a subagent starts once",
  followed: "a subagent ends with its call, and is deleted with its parent",
  copied: "a parent shows what its subagent did",
  apart: "a message ends nothing that is in the background",
  quiet: "a server logs only the faults that were injected",
};

export type Guarantee = keyof typeof guarantees;

/** Servers and their database, on one simulated clock. */
export interface Cluster {
  database: Store;
  clock: Clock;
  servers: Server[];
  createAgents(): Map<string, Agent>;
  /** Hears of each entry as the database takes it. */
  onAppend(writer: Host, append: Append): void;
  /** All servers read these at each request. */
  limits: Limits;
  /** How many servers have been closed. */
  closeCount: number;
  /** The interesting states that have come about. */
  reached: Set<string>;
  violations: string[];
}

/** All that one simulation has and knows. */
export interface World extends Cluster {
  /** By session id. */
  logs: Map<string, Log>;
  tabs: Tab[];
  browser: Browser;
  hasLimited?: boolean;
  /** By text. */
  inputs: Map<string, Input>;
  drafts: Map<string, Authorship>;
  /** By request id. */
  stops: Map<string, Stop>;
  /** How many pages have been loaded, inputs written or sent again, and users changed. */
  pageCount: number;
  inputCount: number;
  signIns: number;
  /** Faults that wait for the next requests. */
  modelFaults: ModelFault[];
  networkFaults: NetworkFault[];
  /** A fault that waits for the next server to be granted a lease. */
  onGrant?(host: Host): void;
  /** How many times each thing that the model meant to do has been done. */
  effects: Map<string, number>;
  /** By call id, the URLs at which the person pressed Approve. */
  consents: Map<string, string[]>;
}

/** Notes a broken guarantee. Throwing would not do: the code under test might catch it. */
export function check(world: Cluster, guarantee: Guarantee, holds: unknown, detail: () => string): void {
  if (!holds) world.violations.push(`Broken: ${guarantees[guarantee]}. At ${world.clock.now()} ms, ${detail()}`);
}

/** Marks a fault as the simulation's own, so that any other in a server's log stands out. */
export const injected = "injected fault";
