import { Deadline, unlessAborted } from "../deadline.js";
import { ModelHung, StepFault } from "../models/failure.js";
import type { Job } from "./job.js";

const defaultModelTimeoutMs = 180_000;

/** For giving up on work that stays silent for too long. By default, that is the model's. */
export function deadlineOf({ agent, clock, signal }: Job, fault = (): StepFault => new ModelHung()): Deadline {
  return new Deadline(clock, signal, agent?.modelTimeoutMs ?? defaultModelTimeoutMs, fault);
}

/** For the app's code, which the log names as `what`. Asking the model again would not help. */
export function withinTime<Result>(job: Job, what: string, work: Promise<Result>): Promise<Result> {
  const deadline = deadlineOf(job, () => {
    job.report(`${what} took longer than modelTimeoutMs`, "", job.state.id);
    return new StepFault("The assistant took too long. Try again.", false);
  });
  return unlessAborted(work, deadline.signal).finally(() => deadline.clear());
}
