// The measured process, for the console's list and for replay.
import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";
import { createRequire } from "node:module";
import { join } from "node:path";
import { defineTool } from "sidecall";
import { InspectService, Rating, RunState } from "sidecall/protocol";
import { createSidecall } from "sidecall/server";
import { createTestChat, replay, scriptedModel } from "sidecall/testing";
import { offer } from "../child.mjs";
import { withFolder } from "../install.mjs";
import { nowMs } from "../meters.mjs";
import { median } from "../stats.mjs";

const Database = createRequire(import.meta.resolve("sidecall/server"))("better-sqlite3");
const samples = 30;

const cartAdd = defineTool({ name: "cart.add", description: "Add a product to the cart." });
const agent = {
  tools: [cartAdd],
  model: scriptedModel(({ text, step }) => (step ? "It is in your cart." : { call: cartAdd, input: { sku: text } })),
};

async function timed(work) {
  const start = nowMs();
  const value = await work();
  return { value, ms: nowMs() - start };
}

const idOf = (index) => index.toString(16).padStart(32, "0");

/** Only the rows that a list reads. Session N was updated at time N. */
function addListings(database, count) {
  const db = new Database(database);
  const insert = db.prepare("INSERT INTO listings VALUES (?, ?, ?, 'shop', 'Where is my order?', ?, ?, ?)");
  db.transaction(() => {
    for (let index = 1; index <= count; index++) {
      insert.run(idOf(index), `tenant-${index % 10}`, `user-${index % 1_000}`, RunState.COMPLETED, Rating.UP, index);
    }
  })();
  db.close();
}

async function list(count, folder) {
  const database = join(folder, "sidecall.db");
  const sidecall = createSidecall({ agents: { shop: agent }, authenticate: () => null, database });
  const server = createServer(sidecall.node).listen(0, "127.0.0.1");
  try {
    await once(server, "listening");
    addListings(database, count);
    const { token } = await sidecall.keys.create({ kind: "management" });
    const url = `http://127.0.0.1:${server.address().port}/${InspectService.typeName}/FindSessions`;
    const headers = { "content-type": "application/json", authorization: `Bearer ${token}` };
    const timeOf = async (request, expected) => {
      const times = [];
      while (times.length < samples) {
        const ask = async () => (await fetch(url, { method: "POST", headers, body: JSON.stringify(request) })).json();
        const { value, ms } = await timed(ask);
        assert.equal(value.code ?? value.sessions?.length ?? 0, expected);
        times.push(ms);
      }
      return median(times);
    };
    const times = {
      firstMs: await timeOf({}, 50),
      lastMs: await timeOf({ pageToken: `51_${idOf(51)}` }, 50),
      userMs: await timeOf({ userId: "user-7" }, 50),
    };
    for (const [field, value] of Object.entries({
      agent: "none",
      tenantId: "none",
      state: RunState.FAILED,
      rating: Rating.DOWN,
    })) {
      times[`${field}Ms`] = await timeOf({ [field]: value }, 0);
    }
    return { ...times, slowestMs: Math.max(...Object.values(times)) };
  } finally {
    server.close();
    await sidecall.close();
  }
}

async function replayTurns(count) {
  const chat = createTestChat(agent, { limits: { user: { messagesPerMinute: Infinity } } });
  chat.overlay.tools.register(cartAdd, () => "Added.");
  for (let turn = 0; turn < count; turn++) {
    await chat.overlay.approve((await chat.say(`boots-${turn}`)).items.at(-1).callId);
    await chat.overlay.whenIdle();
  }
  const exported = await timed(chat.export);
  await chat.close();
  const { value, ms } = await timed(() => replay(exported.value, agent));
  assert.match(value.report, new RegExp(`Replayed ${count} turns: no difference`));
  return { replayMs: ms, exportMs: exported.ms, exportKb: exported.value.length / 1_000 };
}

offer({ list: (count) => withFolder((folder) => list(count, folder)), replay: replayTurns });
