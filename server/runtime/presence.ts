import type { Offer } from "../agents/offer.js";
import { hasWorkAhead } from "../engine/background.js";
import { isActive } from "../engine/run.js";
import type { SessionState } from "../engine/state.js";
import type { Job, Services } from "./job.js";

// A run that nobody asked for may find no page, and a call to a page's tool would then hold it up for minutes. So the
// readers of a session are counted where every server can see them, but only once that may matter.

/** Counts a reader of this session. Gives the function that ends that, after a while if the reader may be back. */
export function attend({ journal, limiter, clock }: Services, sessionId: string): (afterMs: number) => void {
  let leave: (() => void) | undefined;
  const look = (): void => {
    if (!leave && mayRunUnprompted(session.state)) leave = limiter.countReader(sessionId);
  };
  const { session, release } = journal.watch(sessionId, look);
  look();
  return (afterMs) => {
    release();
    if (leave && afterMs > 0) clock.after(afterMs, leave).unref();
    else leave?.();
  };
}

/** Leaves out the page's tools if nobody asked for this run and no page is connected. */
export async function offersInReach(job: Job, offered: readonly Offer[]): Promise<readonly Offer[]> {
  const { journal, limiter } = job;
  let { state } = job;
  // Pages follow the user's own session, and not a subagent's.
  while (state.identity?.parent) state = await journal.read(state.identity.parent.sessionId);
  if (state.control.unpromptedRuns === 0 || (await limiter.hasReader(state.id))) return offered;
  return offered.filter(({ tool }) => tool?.mode !== "frontend");
}

function mayRunUnprompted(state: SessionState): boolean {
  return hasWorkAhead(state) || (state.control.unpromptedRuns > 0 && isActive(state));
}
