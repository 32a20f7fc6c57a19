import { setTimeout as sleep } from "node:timers/promises";
import { createChatOverlay } from "sidecall/client";
import { handlerOf, pageTools } from "./tools.mjs";

const requests = ["errand 1", "errand 2", "project"];
const openStatuses = ["preparing", "awaiting-approval", "requested", "executing"];

/**
 * One user with one page, who sends requests in turn and answers each approval, denying one in four. One user in five
 * presses Stop when a subagent asks.
 */
export function startPerson(number, url, ledger) {
  const user = `user-${number}`;
  const overlay = createChatOverlay({ basePrefix: url, agent: "desk", headers: () => ({ authorization: user }) });
  for (const tool of pageTools) overlay.tools.register(tool, handlerOf(tool, ledger));
  overlay.connect();
  // What was acknowledged is never given again, since that would hide its loss.
  const decided = new Set();
  let hasLeft = false;

  async function decide({ callId, child }) {
    if (child && number % 5 === 4) await overlay.stop();
    else await ((number + decided.size) % 4 === 0 ? overlay.deny(callId) : overlay.approve(callId));
    decided.add(callId);
  }

  /** Presses whatever the page offers, again if it fails, until the run and all its calls have ended. */
  async function seeThrough() {
    while (!hasLeft) {
      const { items, outbox, run } = overlay.getStore().getState();
      const isOver =
        ["completed", "failed", "stopped"].includes(run) && !items.some(({ status }) => openStatuses.includes(status));
      const unsent = outbox.find(({ error }) => error);
      const card = items.find(({ status, callId }) => status === "awaiting-approval" && !decided.has(callId));
      if (unsent) await overlay.resend(unsent.requestId).catch(() => {});
      else if (card) await decide(card).catch(() => {});
      else if (outbox.length === 0 && isOver) return;
      await sleep(100);
    }
  }

  async function converse() {
    for (const request of requests) {
      if (hasLeft) break;
      await overlay.send(`${user} ${request}`).catch(() => {});
      await overlay.whenIdle();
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
