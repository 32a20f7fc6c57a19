// Stands in for a worker in another process. It takes jobs from a queue, and settles the call that each came from.
import { setTimeout as sleep } from "node:timers/promises";
import { Code, ConnectError } from "@connectrpc/connect";
import type { Sidecall } from "sidecall/server";
import type { Table } from "../demo/records.js";

export interface Trace {
  userId: string;
  tenantId?: string;
  sessionId: string;
  callId: string;
  orderId: string;
  stagesDone: number;
}

const stages = ["Asking the warehouse", "Asking the depot", "Asking the driver"];

export async function runCarrier(sidecall: Sidecall, queue: Table<Trace>): Promise<never> {
  for (;;) {
    await sleep(1_500, undefined, { ref: false });
    for (const trace of queue.values()) {
      await advance(sidecall, queue, trace).catch((error) => {
        // The call was cancelled, or its conversation deleted. After any other error, the job stays for the next round.
        if ([Code.AlreadyExists, Code.NotFound].includes(ConnectError.from(error).code)) queue.delete(trace.callId);
        else console.error(`The carrier could not report: ${error}`);
      });
    }
  }
}

async function advance(sidecall: Sidecall, queue: Table<Trace>, trace: Trace): Promise<void> {
  const { userId, tenantId, sessionId, callId, orderId, stagesDone } = trace;
  const client = sidecall.as({ userId, tenantId });
  const text = stages[stagesDone];
  if (text) {
    await client.reportProgress({ sessionId, callId, text, share: (stagesDone + 1) / (stages.length + 1) });
    queue.set(callId, { ...trace, stagesDone: stagesDone + 1 });
  } else {
    const report = `Order ${orderId} was held at the depot, and will be delivered tomorrow.`;
    await client.settleCall({ sessionId, callId, outcome: { case: "json", value: JSON.stringify({ report }) } });
    queue.delete(callId);
  }
}
