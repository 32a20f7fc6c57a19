import assert from "node:assert/strict";
import { randomBytes } from "node:crypto";
import { createRequire } from "node:module";
import { Role, RunState } from "sidecall/protocol";
import { createSidecall, defineAgent } from "sidecall/server";
import { fillerModel, languageModel } from "../model.mjs";
import { call, subscribe } from "../rpc.mjs";

const Database = createRequire(import.meta.resolve("sidecall/server"))("better-sqlite3");
const mergeDelayMs = 60_000;

export function serve(database) {
  const sidecall = createSidecall({
    agents: { bench: defineAgent({ model: languageModel }), filler: defineAgent({ model: fillerModel }) },
    authenticate: (request) => ({ userId: request.headers.get("authorization").slice("Bearer ".length) }),
    database,
  });
  const realNow = Date.now;
  let skippedMs = 0;

  return {
    listener: sidecall.node,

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

export async function ask(connection, question, onText) {
  const request = { agent: "bench", text: question, requestId: randomId(), clientId: randomId(), manifest: {} };
  const { sessionId } = await call(connection, "sendMessage", request);
  let text = "";
  for await (const { snapshot, events } of subscribe(connection, sessionId)) {
    const before = text;
    let run = snapshot?.run;
    for (const item of snapshot?.items ?? []) text = answerIn(item) ?? text;
    for (const { kind } of events) {
      if (kind.case === "delta") text += kind.value.text;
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
