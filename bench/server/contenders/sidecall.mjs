import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { defineTool } from "sidecall";
import { Need, Role, RunState } from "sidecall/protocol";
import { createSidecall, implement, reminderTools } from "sidecall/server";
import { callingModel, fillerModel, modelAt, oneStepModel } from "../model.mjs";
import { call, subscribe } from "../rpc.mjs";

const Database = createRequire(import.meta.resolve("sidecall/server"))("better-sqlite3");
const mergeDelayMs = 60_000;

const refund = implement(defineTool({ name: "refund", description: "Refund the order.", mode: "backend" }), () => {});

const render = implement(
  defineTool({ name: "render", description: "Render a video.", mode: "backend", approval: false, background: true }),
  (_input, { defer }) => defer(),
);
const waitingCalls = Array.from({ length: 10 }, (_, index) =>
  index % 2 ? ["render", {}] : ["reminder_set", { text: "Call the cobbler", afterSeconds: 86_400 }],
);

export async function serve({ database, providerUrl }) {
  const sidecall = createSidecall({
    agents: {
      bench: { model: await modelAt(providerUrl) },
      // Its model cannot write a summary.
      filler: { model: fillerModel, contextTokens: 10_000_000 },
      asking: { model: callingModel(refund.name), tools: [refund] },
      waiting: { model: oneStepModel(waitingCalls), tools: [render, ...reminderTools()] },
    },
    authenticate: (request) => ({ userId: request.headers.get("authorization").slice("Bearer ".length) }),
    // One row follows a session from more places than a user may by default.
    limits: { user: { openStreams: 1_000 } },
    database,
  });
  const realNow = Date.now;
  let skippedMs = 0;

  return {
    listener: sidecall.node,
    fetch: sidecall.fetch,

    /** Leaves a session of each user waiting for an approval, and gives their ids. */
    askApprovals: (userIds) =>
      Promise.all(
        userIds.map(async (userId) => {
          const { sessionId, turn } = await sidecall
            .as({ userId })
            .sendMessage({ agent: "asking", text: "Refund", wait: true });
          assert.equal(turn.pendingCalls[0].needs, Need.APPROVAL);
          return sessionId;
        }),
      ),

    /** Leaves a session of each user with five deferred calls and five reminders. */
    async leaveWaiting(userIds) {
      async function leave(userId) {
        const client = sidecall.as({ userId });
        const { sessionId } = await client.sendMessage({ agent: "waiting", text: "Start", wait: true });
        const deferred = new Set();
        for await (const { snapshot, events } of client.subscribe({ sessionId })) {
          const items = snapshot?.items ?? events.flatMap(({ kind }) => (kind.case === "item" ? kind.value : []));
          for (const { id, content } of items) if (content.value.deferred) deferred.add(id);
          if (deferred.size === waitingCalls.length) return;
        }
      }
      await Promise.all(userIds.map(leave));
    },

    /** Does now what the server does a minute after a run: it merges the deltas in the log. */
    async settle() {
      skippedMs += mergeDelayMs + 1_000;
      Date.now = () => realNow() + skippedMs;
      await sidecall.sweep();
    },

    /** Every SQLite page in use, and the rows and indexes in them. Free pages are left out: later turns fill them. */
    storedBytes() {
      const reader = new Database(database, { readonly: true });
      const bytes = reader.prepare("SELECT sum(pgsize) AS pages, sum(payload) AS payload FROM dbstat").get();
      reader.close();
      return bytes;
    },
  };
}

export async function ask(connection, question, onText, follow = subscribe) {
  return read(follow(connection, await send(connection, question)), onText);
}

export async function send(connection, text) {
  const request = { agent: "bench", text, requestId: randomId(), clientId: randomId(), manifest: {} };
  return (await call(connection, "sendMessage", request)).sessionId;
}

/** Reads updates until the run has ended. */
export async function read(updates, onText) {
  let text = "";
  for await (const { snapshot, events } of updates) {
    const before = text;
    let run = snapshot?.run;
    for (const item of snapshot?.items ?? []) text = answerIn(item) ?? text;
    for (const { kind } of events) {
      if (kind.case === "delta") text += kind.value;
      if (kind.case === "item") text = answerIn(kind.value) ?? text;
      if (kind.case === "run") run = kind.value;
    }
    if (text !== before) onText(text);
    if (run && run.state !== RunState.RUNNING) return assert.equal(run.state, RunState.COMPLETED, run.errorMessage);
  }
}

function answerIn({ content }) {
  return content.case === "message" && content.value.role === Role.ASSISTANT ? content.value.text : undefined;
}

function randomId() {
  return randomBytes(16).toString("hex");
}
