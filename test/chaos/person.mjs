import { setTimeout as sleep } from "node:timers/promises";
import { createChatOverlay } from "sidecall/client";
import { handlerOf, pageTools } from "./tools.mjs";

const errands = 2;

/** One user with one page, who sends errands in turn and answers each approval, denying one in four. */
export function startPerson(number, url, ledger) {
  const user = `user-${number}`;
  const overlay = createChatOverlay({ basePrefix: url, headers: () => ({ authorization: user }) });
  for (const tool of pageTools) overlay.tools.register(tool, handlerOf(tool, ledger));
  overlay.connect();
  // What was acknowledged is never given again, since that would hide its loss.
  const decided = new Set();
  let hasLeft = false;

  async function decide({ callId }) {
    await ((number + decided.size) % 4 === 0 ? overlay.deny(callId) : overlay.approve(callId));
    decided.add(callId);
  }

  /** Presses whatever the page offers, again if it fails, until the run has ended. */
  async function seeThrough() {
    while (!hasLeft) {
      const { items, outbox, run } = await overlay.whenIdle();
      const unsent = outbox.find(({ error }) => error);
      const card = items.find(({ status, callId }) => status === "awaiting-approval" && !decided.has(callId));
      if (unsent) await overlay.resend(unsent.requestId).catch(() => {});
      else if (card) await decide(card).catch(() => {});
      else if (outbox.length === 0 && ["completed", "failed"].includes(run)) return;
      await sleep(100);
    }
  }

  async function converse() {
    for (let errand = 1; errand <= errands && !hasLeft; errand++) {
      await overlay.send(`${user} errand ${errand}`).catch(() => {});
      await seeThrough();
    }
    overlay.dispose();
    return !hasLeft;
  }

  return {
    user,
    /** Whether they saw every run end before they left. */
    finished: converse(),
    sessionId: () => overlay.getStore().getState().sessionId,
    leave() {
      hasLeft = true;
      overlay.dispose();
    },
  };
}
