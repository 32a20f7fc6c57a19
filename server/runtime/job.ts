import type { GuardContext, Screen } from "../access/guards.js";
import type { Limiter } from "../access/limiter.js";
import type { Agent, AgentContext } from "../agents/agent.js";
import type { Clock } from "../clock.js";
import type { Report, Warn } from "../diagnostics.js";
import type { SessionState } from "../engine/state.js";
import { agentNameOf } from "../engine/state.js";
import type { Hangs } from "../models/hangs.js";
import type { Store } from "../store/store.js";
import type { Journal } from "./journal.js";
import type { Observer } from "./observer.js";
import type { Output } from "./output.js";

/** What commands and jobs share. */
export interface Services {
  agents: ReadonlyMap<string, Agent>;
  clock: Clock;
  store: Store;
  journal: Journal;
  limiter: Limiter;
  hangs: Hangs;
  screenFor(context: GuardContext): Screen;
  report: Report;
  warn?: Warn;
  observer?: Observer;
}

/** What a model step or a backend call works with, while it holds its lease. */
export interface Job extends Services {
  /** The session as the job began. */
  state: SessionState;
  /** Undefined if the session's agent has since been removed from the server. */
  agent: Agent | undefined;
  context: AgentContext;
  output: Output;
  /** Aborts when the lease is lost. */
  signal: AbortSignal;
}

export function screenOf({ screenFor, context, state }: Pick<Job, "screenFor" | "context" | "state">): Screen {
  return screenFor({ ...context, agent: agentNameOf(state) });
}

/** Reports a tool's faults. What a sensitive one throws may quote its payload, so that is left out. */
export function reportFor({ report, state }: Job, isSensitive: boolean): Report {
  return (what, cause) => report(what, isSensitive ? "(withheld, as the tool is sensitive)" : cause, state.id);
}
