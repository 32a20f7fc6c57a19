import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../contract/limits.js";
import type { Core } from "./core.js";
import { ChatError } from "./errors.js";
import { runStatusOf } from "./view.js";

/** Names the turn that the user sees and all that they have sent since, so that the server can settle any race. */
export async function stop({ outbox, conversation: current, isCurrent, add }: Core): Promise<void> {
  const conversation = current();
  const { items, run } = conversation.timeline();
  const unseen = outbox.entries().filter(({ command, conversation, status }) => {
    const startsRun = ["sendMessage", "sendAction", "regenerate"].includes(command.method);
    return startsRun && status !== "failed" && isCurrent(conversation);
  });
  const queued = items.filter(({ state }) => state === ItemState.QUEUED);
  // Only the first few can have left the page.
  const withdrawnRequestIds = [...queued, ...unseen]
    .flatMap(({ requestId }) => requestId || [])
    .slice(0, limits.withdrawnRequests);
  for (const entry of unseen.toReversed()) {
    if (entry.status !== "delivered") outbox.fail(entry, new ChatError("stopped", "Stop has withdrawn it."));
  }
  if (!conversation.bookmark.sessionId && unseen.length === 0) return;
  const seesRun = conversation.connection() === "live" || ["running", "waiting"].includes(runStatusOf(run?.state));
  // A client that is not following, such as a script that has just opened the session, stops whatever runs.
  const turnId = seesRun || unseen.length > 0 ? (run?.turnId ?? 0) : undefined;
  await add({ method: "stopRun", fields: { turnId, withdrawnRequestIds } });
}
