import type { Agent } from "../agents/agent.js";
import { failRun } from "../engine/run.js";
import { beginWrapUp } from "../engine/wrap-up.js";
import { noticeOfFailure } from "./failure-notice.js";
import type { Job } from "./job.js";
import type { Write } from "./output.js";

/** Whoever answers in a session. Leases, Stop, calls and the log are the same whoever that is. */
export interface TurnTaker {
  /** Writes one step to `job.output` as it comes, and says how it ended. */
  takeStep(job: Job): Promise<StepOutcome>;
}

/** An agent that has no model, since something else takes its turns. */
export interface RemoteAgent extends Agent {
  readonly turnTaker: TurnTaker;
}

export function isRemote(agent: Agent | undefined): agent is RemoteAgent {
  return agent !== undefined && "turnTaker" in agent;
}

export type StepOutcome =
  /** `finish` stores the step's end, which lets its calls run. */
  | { type: "answered"; finish: Write }
  /** The user reads `message`, and the server's log gets `cause`. */
  | { type: "failed"; message: string; cause: unknown }
  /** There is nothing to store: the lease is lost, or the session is gone. */
  | { type: "abandoned" };

/** Has the run's next step taken, and records how it ended. */
export async function runStep(job: Job, taker: TurnTaker): Promise<void> {
  const outcome = await taker.takeStep(job);
  if (outcome.type === "abandoned") return;
  if (outcome.type === "answered") {
    return job.output.commit((change) => {
      outcome.finish(change);
      if (job.agent?.helperModel && !job.context.parentSessionId) beginWrapUp(change);
    });
  }
  const { message, cause } = outcome;
  const errorId = job.report(message, cause, job.state.id);
  return job.output.commit((change) => failRun(change, message, noticeOfFailure(cause, errorId, change.now)));
}
