import { setTimeout as sleep } from "node:timers/promises";
import { Code } from "@connectrpc/connect";
import { clientOf } from "./clients.mjs";
import { linesIn } from "./tools.mjs";

/** The app's own queue, outside the cluster. It settles each job through any node, and one in three a second time. */
export function startWorker(url, queue) {
  let taken = 0;
  let isStopped = false;

  async function settle({ user, sessionId, callId }, requestId) {
    const request = { sessionId, callId, requestId, outcome: { case: "text", value: requestId } };
    const isFinal = ({ code }) => code === Code.AlreadyExists || code === Code.NotFound;
    while (!isStopped && !(await clientOf(url, user).settleCall(request).then(Boolean, isFinal))) await sleep(300);
  }

  const timer = setInterval(() => {
    for (const line of linesIn(queue).slice(taken)) {
      const [job, number] = [JSON.parse(line), taken++];
      void sleep((number % 4) * 1_000).then(() => settle(job, `job ${number}`));
      if (number % 3 === 0) void sleep(1_000).then(() => settle(job, `job ${number} again`));
    }
  }, 100);
  return {
    stop() {
      isStopped = true;
      clearInterval(timer);
    },
  };
}
