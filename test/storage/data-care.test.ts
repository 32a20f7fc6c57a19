import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { bytesIn, failWrites, isPostgres, rowsIn, temporaryDatabase } from "../database.js";
import { backendTool, cartRead, refusal, startApp } from "../session/app.js";
import { manualModel, text } from "../session/models.js";
import { agentPayingInto } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";

const day = 86_400_000;

test("deleting a session removes all of it, and nothing of another", async () => {
  const app = await startApp({
    model: scriptedModel(({ text, step }) => (step ? `${text} answer` : { call: "t", input: { text } })),
    instructions: ({ user }) => `${user.userId} instructions`,
    tools: [implement(backendTool("t", { approval: false }), ({ text }) => `${text} result`)],
  });
  const [gone, kept] = [app.as("secretive#SECRET"), app.as("bob")];
  const first = { text: "SECRET", requestId: "SECRET", wait: true };
  const { sessionId } = await gone.sendMessage(first);
  const other = await kept.sendMessage({ text: "kept", wait: true });
  await app.skip(60_000);
  await gone.sendMessage({ sessionId, text: "SECRET again", wait: true });
  expect(await bytesIn(app.database)).toMatch(/SECRET result/);

  await gone.deleteSession({ sessionId });
  // The user's id stays with what they used, for billing.
  expect((await bytesIn(app.database)).replaceAll("secretive", "")).not.toMatch(/secret/i);
  expect(await bytesIn(app.database)).not.toMatch(/secretive instructions/);
  expect(await refusal(gone.getSession({ sessionId }))).toMatch(/^NotFound/);
  expect(await refusal(gone.sendMessage(first))).toMatch(/^NotFound/);
  await app.skip(day);
  expect((await rowsIn(app.database, "sessions")).map(({ id }) => id)).toEqual([other.sessionId]);
  await app.skip(7 * day);
  expect(await rowsIn(app.database, "events")).toEqual([]);
  expect((await kept.getSession(other)).session.items).toHaveLength(3);
  expect(app.logged).toEqual([]);
});

test("deleting a session on one server ends its run, its streams and its waits on another", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const other = await startApp({ model }, { database: app.database });
  const overlay = app.overlay();
  await overlay.send("go");
  const request = await model.next();
  request.write(text("SECRET"));
  await expect.poll(() => overlay.getStore().getState().items).toHaveLength(2);
  const { sessionId } = overlay.getStore().getState();
  const waiting = refusal(app.ask("more", { sessionId }));
  await other.rpc.deleteSession({ sessionId });
  expect(await waiting).toMatch(/^NotFound/);
  await expect.poll(() => request.abortSignal.aborted).toBe(true);
  await expect.poll(() => overlay.getStore().getState()).toMatchObject({ sessionId: undefined, items: [] });
  expect(await rowsIn(app.database, "entries")).toEqual([]);
});

test("sessions are kept for ever, unless retention is set, and then by their last activity", async () => {
  const app = await startApp({ model: scriptedModel([{ call: cartRead }]), tools: [cartRead] });
  const [old, used] = [await app.ask("old"), await app.ask("used")];
  await app.rpc.stopRun(old);
  await app.skip(3650 * day);
  await app.ask("again", { sessionId: used.sessionId });
  expect(await refusal(app.session(old.sessionId))).toBe("not refused");
  await app.restart({ retentionDays: 30 });
  await app.rpc.stopRun(used);
  await app.skip(29 * day);
  expect(await refusal(app.session(old.sessionId))).toMatch(/^NotFound/);
  expect(await refusal(app.session(used.sessionId))).toBe("not refused");
  await app.skip(day);
  expect(await refusal(app.session(used.sessionId))).toMatch(/^NotFound/);
});

test("a full disk fails the command clearly, and loses nothing that was acknowledged", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const node = await startNode(database, ledger, { fileBlocks: 2_000 });
  const { sessionId } = await node.rpc.sendMessage({ text: "first", wait: true });
  // PostgreSQL's disk is not this process's, so there the error is raised by hand.
  const mend = isPostgres(database) && (await failWrites(database, sessionId, "53100"));
  const acknowledged = ["first"];
  let said = "not refused";
  while (said === "not refused") {
    const message = `${acknowledged.length} ${"x".repeat(50_000)}`;
    said = await refusal(node.rpc.sendMessage({ sessionId, text: message }));
    if (said === "not refused") acknowledged.push(message);
  }
  expect(said).toMatch(/^ResourceExhausted: the server's storage is full, so nothing was stored \(error \w+\)$/);
  expect((await node.rpc.getSession({ sessionId })).session.id).toBe(sessionId);

  node.signal("SIGKILL");
  await node.exited;
  if (mend) await mend();
  const next = await startApp(agentPayingInto(ledger), { database });
  await next.skip(11_000);
  await next.ask("last", { sessionId });
  const sent = (await next.lines(sessionId)).filter((line) => line.startsWith("user"));
  expect(sent).toEqual([...acknowledged, "last"].map((message) => `user: ${message}`));
});
