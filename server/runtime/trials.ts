import { type Clock, sleep } from "../clock.js";
import { unlessAborted } from "../deadline.js";
import { endTrial, startTrial } from "../engine/deadlines.js";
import type { Job } from "./job.js";

// A step that has gone down with two servers is a suspect, but most are only neighbours of the culprit. So a server
// tries its suspects one at a time, and a crash fails only the run that was on trial.

/** How long a trial lasts if another suspect is waiting. It grows with each crash, so a slow killer is found too. */
const firstTrialMs = 5_000;

/** Gives the function that runs a suspect's step once those before it have had their trial. */
export function createTrials(clock: Clock) {
  let last: { ended: Promise<unknown>; hurry(): void } | undefined;

  return async (job: Job, suspicion: number, run: () => Promise<void>): Promise<void> => {
    const [hurried, ended] = [latch(), latch()];
    const before = last;
    last = { ended: Promise.all([before?.ended, ended.opened]), hurry: hurried.open };
    before?.hurry();
    const isOver = new AbortController();
    const acquit = async (): Promise<void> => {
      await Promise.all([sleep(clock, firstTrialMs * 4 ** suspicion, isOver.signal), hurried.opened]);
      await job.output.commit(endTrial);
    };
    try {
      if (before) await unlessAborted(before.ended, job.signal);
      if (!(await job.output.commit(startTrial))) return;
      acquit().then(ended.open, () => {});
      if (!job.signal.aborted) await run();
    } finally {
      isOver.abort();
      ended.open();
    }
  };
}

function latch(): { opened: Promise<void>; open(): void } {
  let open = (): void => {};
  const opened = new Promise<void>((resolve) => {
    open = resolve;
  });
  return { opened, open };
}
