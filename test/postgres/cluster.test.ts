import { once } from "node:events";
import { connect, createServer } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { createSidecall, implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { startPostgres } from "../../scripts/postgres.mjs";
import { execute, temporaryDatabase } from "../database.js";
import { backendTool, gate, startApp } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";
import { agentPayingInto, longAnswer } from "../storage/agent.js";
import { startNode, temporaryLedger } from "../storage/processes.js";

const textsOf = (overlay) =>
  overlay
    .getStore()
    .getState()
    .items.map((item) => item.text ?? item.status);

/** The same database through a proxy. `onReply` sees what the server sends, and says whether to pass it on. */
async function behindProxy(database, onReply) {
  const url = new URL(database);
  const { hostname, port } = url;
  const proxy = createServer((near) => {
    const far = connect(Number(port || 5432), hostname);
    for (const socket of [near, far]) socket.on("error", () => {}).on("close", () => near.destroy() && far.destroy());
    near.pipe(far).on("data", (chunk) => onReply(chunk, near) && near.write(chunk));
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  onTestFinished(() => void proxy.close());
  url.host = `127.0.0.1:${proxy.address().port}`;
  return url.href;
}

test("a dead node's run resumes on another within 15 s", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const node = await startNode(database, ledger, { dieAfter: 3 });
  const other = await startApp(agentPayingInto(ledger), { database });
  const { sessionId } = await node.rpc.sendMessage({ text: "talk" });
  await node.exited;
  const [, lost] = (await other.session(sessionId)).items;
  // On the real clock, with nothing but the other node's own sweep.
  await expect
    .poll(() => other.lines(sessionId), { timeout: 25_000, interval: 200 })
    .toEqual(["user: talk", `assistant: ${longAnswer}`]);
  const [, resumed] = (await other.session(sessionId)).items;
  expect(Number(resumed.createTime.seconds - lost.createTime.seconds)).toBeLessThan(15);
}, 40_000);

test("a lost notification only delays a subscriber", async () => {
  const model = manualModel();
  const writer = await startApp({ model });
  let dropped = 0;
  const listening = gate();
  const database = await behindProxy(writer.database, (chunk) => {
    if (chunk.includes("LISTEN\0")) listening.open();
    return !(chunk[0] === "A".charCodeAt(0) && chunk.includes("sidecall\0") && ++dropped);
  });
  const reader = await startApp({ model }, { database });
  await listening.opened;
  const overlay = reader.overlay(await writer.rpc.sendMessage({ text: "go" }));
  overlay.connect();
  await expect.poll(() => textsOf(overlay)).toEqual(["go"]);
  (await model.next()).end(text("late"), finish());
  await expect.poll(() => textsOf(overlay)).toEqual(["go", "late"]);
  await expect.poll(() => dropped).toBeGreaterThan(0);
});

test("a commit whose answer is lost is not stored twice, and its tool still runs once", async () => {
  const [model, run] = [manualModel(), vi.fn()];
  let [commits, cuts] = [0, 0];
  const database = await behindProxy(temporaryDatabase(), (chunk, socket) => {
    if (!chunk.includes("pg_notify") || commits++ % 2 === 1) return true;
    cuts++;
    socket.destroy();
  });
  const app = await startApp({ model, tools: [implement(backendTool("t", { approval: false }), run)] }, { database });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const request = await model.next();
  request.write(text("ha"));
  await app.untilLines(sessionId, ["user: go", "assistant: ha (streaming)"]);
  request.end(text("ha"), call("t", "{}"), finish());
  (await model.next()).end(finish());
  await app.untilLines(sessionId, ["user: go", "assistant: haha", "t succeeded"]);
  expect(run).toHaveBeenCalledOnce();
  expect(cuts).toBeGreaterThan(3);
});

test("a store that is slow to give a prompt does not use up the model's time", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]), modelTimeoutMs: 100 });
  const { sessionId } = await app.ask("one");
  await execute(
    app.database,
    `ALTER TABLE sidecall_items RENAME TO items;
     CREATE VIEW sidecall_items AS SELECT * FROM items WHERE (SELECT pg_sleep(0.3)) IS NOT NULL`,
  );
  expect((await app.ask("two", { sessionId })).turn).toMatchObject({ text: "hi", errorMessage: "" });
});

test("a database crash is ridden out: commands wait, a tool's result is kept, and other nodes hear again", async () => {
  const server = await startPostgres();
  onTestFinished(server.stop);
  const [started, slow] = [gate(), gate()];
  const run = vi.fn(() => {
    started.open();
    return slow.opened;
  });
  const agent = {
    model: scriptedModel(({ text, step }) => (text === "go" && step === 0 ? { call: "t" } : "ok")),
    tools: [implement(backendTool("t", { approval: false }), run)],
  };
  const [one, other] = [
    await startApp(agent, { database: server.url }),
    await startApp(agent, { database: server.url }),
  ];
  // A node that is still starting when the database goes says so in its log.
  await Promise.all([one.sidecall.ready(), other.sidecall.ready()]);
  const { sessionId } = await one.rpc.sendMessage({ text: "go" });
  const overlay = other.overlay({ sessionId });
  overlay.connect();
  await started.opened;
  await server.crash();
  slow.open("paid");
  const sent = other.ask("meanwhile");
  await server.start();
  expect((await sent).turn.text).toBe("ok");
  await expect.poll(() => textsOf(overlay)).toEqual(["go", "succeeded", "ok"]);
  const listeners = () => execute(server.url, "SELECT FROM pg_stat_activity WHERE query = 'LISTEN sidecall'");
  await expect.poll(listeners, { interval: 100 }).toHaveLength(2);
  expect([run.mock.calls.length, one.logged, other.logged]).toEqual([1, [], []]);
}, 60_000);

/** A node whose tool is running, and which the test can cut off from the database. */
async function startBusyNode(database) {
  const [started, slow] = [gate(), gate()];
  const link = { isCut: false };
  const run = () => {
    started.open();
    return slow.opened;
  };
  const agent = {
    model: scriptedModel([{ call: "t" }, "ok"]),
    tools: [implement(backendTool("t", { approval: false }), run)],
  };
  const proxied = await behindProxy(database, (_, socket) => !(link.isCut && socket.destroy()));
  const app = await startApp(agent, { database: proxied });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  await started.opened;
  return Object.assign(link, { app, sessionId, finish: slow.open });
}

test("after an outage longer than a lease, the first node back leaves the others their work", async () => {
  const database = temporaryDatabase();
  const [early, late] = [await startBusyNode(database), await startBusyNode(database)];
  for (const node of [early, late]) Object.assign(node, { isCut: true }).finish("paid");
  await delay(11_000);
  early.isCut = false;
  await early.app.sidecall.sweep();
  late.isCut = false;
  for (const { app, sessionId } of [early, late]) {
    await app.untilLines(sessionId, ["user: go", "t succeeded", "assistant: ok"]);
  }
}, 60_000);

test("a node that cannot reach the database still closes", async () => {
  const node = await startBusyNode(temporaryDatabase());
  node.isCut = true;
  // Well within the 30 s for which each of its queries would wait.
  expect(await Promise.race([node.app.sidecall.close(), delay(25_000, "still open", { ref: false })])).toBeUndefined();
}, 60_000);

async function readyWith(database) {
  const agents = { test: { model: scriptedModel([]) } };
  const sidecall = createSidecall({ agents, authenticate: () => null, database, logger: { error() {} } });
  return sidecall.ready().finally(sidecall.close);
}

test("nodes that start together migrate once, and a newer format is refused", async () => {
  const database = temporaryDatabase();
  await Promise.all(Array.from({ length: 6 }, () => readyWith(database)));
  const changed = await execute(database, "UPDATE sidecall_format SET version = 99 RETURNING version");
  expect(changed).toEqual([{ version: 99 }]);
  await expect(readyWith(database)).rejects.toThrow(/format 99.*Upgrade Sidecall/);
});

test("a wrong URL says what to do, and does not repeat the password", async () => {
  const url = Object.assign(new URL(temporaryDatabase()), { username: "stranger", password: "hunter2" });
  const { message } = await readyWith(url.href).catch((error) => error);
  expect(message).toMatch(/^Cannot use the PostgreSQL database: .*"stranger".* Check its URL/);
  expect(message).not.toContain("hunter2");
});
