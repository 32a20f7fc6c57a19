import { Deadline, unlessAborted } from "../deadline.js";
import { StepFault } from "../models/failure.js";
import type { Job } from "./job.js";

const defaultModelTimeoutMs = 180_000;

/** For giving up on work that stays silent for too long, whether it is the model's or the app's. */
export function deadlineOf({ agent, signal }: Job): Deadline {
  return new Deadline(signal, agent?.modelTimeoutMs ?? defaultModelTimeoutMs, tookTooLong);
}

function tookTooLong(): StepFault {
  return new StepFault("The model took too long to answer. Try again.", true);
}

export function withinTime<Result>(job: Job, work: Promise<Result>): Promise<Result> {
  const deadline = deadlineOf(job);
  return unlessAborted(work, deadline.signal).finally(() => deadline.clear());
}
