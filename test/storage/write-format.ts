import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname } from "node:path";
import { toJson } from "@bufbuild/protobuf";
import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { GrantScope, HandoffService, Rating, SessionSchema } from "sidecall/protocol";
import { agentTool, reminderTools } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect } from "vitest";
import { withStore } from "../../server/cli/database.js";
import { erase } from "../../server/engine/erase.js";
import { createJournal } from "../../server/runtime/journal.js";
import { backUp } from "../../server/store/backup.js";
import { clockWithoutSweeps } from "../clock.js";
import { isPostgres } from "../database.js";
import { startApp } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";
import { calls, interrupted, startRemote } from "../session/remote-agent.js";
import { memory, reply, stateAt } from "../session/state.js";
import { adminOf } from "./admin.js";
import { agentPayingInto } from "./agent.js";
import { temporaryLedger } from "./processes.js";

/** Fills a database with a little of everything that is stored, and saves it beside what it should read as. */
export async function writeFormat(database, stem) {
  const agent = agentPayingInto(temporaryLedger());
  const stalled = manualModel();
  let model = agent.model;
  // The usual instructions must go when ann's sessions do.
  const instructions = ({ user }) => (user.userId === "eve" ? "" : agent.instructions);
  const served = { ...agent, instructions, model: () => model, contextTokens: 100_000, state: [reply, memory] };
  const app = await startApp(served, { database });

  async function untilApproval(requestId) {
    const { sessionId, turn } = await app.ask("pay", { requestId });
    const [read, pay] = turn.pendingCalls.map(({ callId }) => ({ sessionId, callId }));
    await app.rpc.submitToolResult({ ...read, outcome: { case: "json", value: '{"page":1}' } });
    return pay;
  }

  const paid = await untilApproval("finished");
  const { sessionId } = paid;
  await app.rpc.decideApproval({ ...paid, approved: true, wait: true });
  const { items } = await app.session(sessionId);
  await app.rpc.sendAction({ sessionId, widgetId: items.at(-2).id, name: "print", wait: true });
  await app.ask("a slip", { sessionId });
  const { attachment } = await app.rpc.uploadAttachment({ sessionId, name: "notes.txt", data: Buffer.from("Size 42") });
  const replacesItemId = (await app.session(sessionId)).items.at(-2).id;
  await app.ask("edited", { sessionId, replacesItemId, attachmentIds: [attachment.id] });
  await app.rpc.setFeedback({ sessionId, itemId: items.at(-1).id, feedback: { rating: Rating.UP, comment: "Good" } });
  await stateAt(app.rpc, reply, { sessionId }).write([{ path: "/body", set: "Dear Bo" }]);
  await stateAt(app.as("fay"), memory).write([{ path: "/facts", append: ["Likes tea"] }]);
  // So that a summary and a change of the page are stored.
  served.contextTokens = 1;
  await app.ask("sum up", { sessionId, manifest: { context: [{ name: "path", valueJson: '"/"' }] } });
  served.contextTokens = 100_000;
  await app.rpc.renameSession({ sessionId, title: "Renamed" });
  await app.sidecall.as({ userId: "ann" }).post({ sessionId, notice: "Shipped" });
  const desk = await adminOf(app, HandoffService);
  const held = {
    sessionId: (await app.sidecall.as({ userId: "fay" }).post({ text: "Welcome" })).sessionId,
    holdId: "h",
  };
  await desk.takeOver({ ...held, operatorName: "Support", holdSeconds: 86_400 });
  await desk.reply({ ...held, text: "Hello" });
  await app.sidecall.keys.create({ kind: "management", access: "read" });
  const interrupt = { id: "i", reason: "tool_call", toolCallId: "c" };
  const remoteRun = [calls("c", "refund"), { type: "STATE_SNAPSHOT", snapshot: { step: 1 } }, interrupted(interrupt)];
  const remote = await startRemote([remoteRun], {}, { database });
  await remote.as("gus").sendMessage({ text: "refund", wait: true });
  await remote.sidecall.close();
  const agents = {
    desk: {
      model: scriptedModel([{ call: "billing", input: { message: "pay" } }]),
      tools: [agentTool("billing", { description: "Pays." })],
    },
    billing: { model: scriptedModel([{ call: "pay" }]), tools: [agent.tools[1]] },
  };
  const family = await startApp(undefined, { database, agents });
  const mentions = [{ type: "order", id: "7", text: "@Order" }];
  const parent = await family.as("gus").sendMessage({ agent: "desk", text: "@Order", mentions, wait: true });
  expect(parent.turn.pendingCalls).toHaveLength(1);
  await family.sidecall.close();
  served.tools = [
    { ...agent.tools[1], input: { type: "object", properties: { cents: {} } }, editable: ["cents"], remember: true },
  ];
  model = scriptedModel([{ call: "pay", input: { cents: 5 } }, "Paid"]);
  for (const remember of [GrantScope.SESSION, GrantScope.USER]) {
    const { sessionId, turn } = await app.as("eve").sendMessage({ text: "tip", wait: true });
    const decision = { callId: turn.pendingCalls[0].callId, approved: true, inputJson: '{"cents":4}', remember };
    await app.as("eve").decideApproval({ sessionId, ...decision, wait: true });
  }
  [served.tools, model] = [agent.tools, agent.model];
  const deletedId = (await app.ask("forget me")).sessionId;
  await app.rpc.deleteSession({ sessionId: deletedId });
  // So that one log is compacted and the others are not.
  await app.skip(120_000);

  await app.as("eve").sendMessage({ text: "the last to be read", wait: true });
  const titles = [];
  const failOnRename = ({ title }) => titles.push(title) && title === "Renamed" && Promise.reject(new Error("no luck"));
  const consumer = app.sidecall.consumeEvents("billing", failOnRename, { attempts: 1 });
  await expect.poll(consumer.eventsSetAside).toHaveLength(1);
  await expect.poll(() => titles).toContain("the last to be read");
  await consumer.stop();
  await app.as("cy").uploadAttachment({ sessionKey: "unsent", name: "draft.txt", data: Buffer.from("Not sent") });
  const { partId } = await app.as("cy").uploadAttachmentPart({ sessionKey: "unsent", data: Buffer.from("A part") });

  // With no more sweeps, what an edit and a deletion have left to remove stays in the database.
  await app.restart({ clock: clockWithoutSweeps() });
  await app.ask("a draft", { sessionId });
  await app.ask("redrafted", { sessionId, replacesItemId: (await app.session(sessionId)).items.at(-2).id });
  const erased = await app.as("dee").sendMessage({ text: "half wiped", wait: true });
  await withStore(database, (store) =>
    createJournal(store, expect.unreachable, () => {}).update(erased.sessionId, erase),
  );

  const waitingId = (await untilApproval("waiting")).sessionId;
  const keys = await Promise.all([1, 2].map(() => app.sidecall.keys.create({ kind: "management", tenantId: "t" })));
  await app.sidecall.keys.revoke(keys[1].key.id);
  model = stalled;
  const searched = app.as("eve").sendMessage({ text: "search", metadataJson: '{"mode":"fast"}', wait: true });
  (await stalled.next()).end(
    { type: "tool-call", toolCallId: "1", toolName: "search", input: "{}", providerExecuted: true },
    { type: "tool-result", toolCallId: "1", toolName: "search", result: [{ encryptedContent: "sealed" }] },
    { type: "text-delta", id: "cited", delta: "As the guide says." },
    { type: "text-end", id: "cited", citations: [{ source: { url: "https://example.com/guide", title: "Guide" } }] },
    { type: "file", mediaType: "text/csv", data: Buffer.from("a,b") },
    { ...finish(), usage: { inputTokens: { total: 9, cacheWrite: 8 }, outputTokens: { total: 1 } } },
  );
  await searched;
  served.tools = [...agent.tools, ...reminderTools()];
  const reminded = app.as("eve").sendMessage({ text: "remind me", wait: true });
  (await stalled.next()).end(call("reminder_set", '{"text":"Tea","afterSeconds":86400}'), finish());
  (await stalled.next()).end(text("Set"), finish());
  const deliverTime = timestampFromMs(Date.now() + 86_400_000);
  await app.sidecall
    .as({ userId: "eve" })
    .post({ sessionId: (await reminded).sessionId, notice: "Later", deliverTime });
  served.tools = agent.tools;
  const crashedId = (await app.rpc.sendMessage({ text: "talk" })).sessionId;
  const request = await stalled.next();
  request.write(text("word word"));
  await app.untilLines(crashedId, ["user: talk", "assistant: word word (streaming)"]);

  const sessions = {};
  for (const [name, id] of Object.entries({ finished: sessionId, waiting: waitingId, crashed: crashedId })) {
    sessions[name] = toJson(SessionSchema, await app.session(id));
  }
  mkdirSync(dirname(stem), { recursive: true });
  if (isPostgres(database)) writeFileSync(`${stem}.sql`, dump(database), { flag: "wx" });
  else await backUp(database, `${stem}.bin`);
  const tokens = keys.map(({ token }) => token);
  const facts = { time: Date.now(), deletedId, attachmentId: attachment.id, partId, tokens, sessions };
  writeFileSync(`${stem}.json`, `${JSON.stringify(facts, null, 2)}\n`);
  request.end(finish());
}

/** Plain statements that fit any schema. */
function dump(database) {
  const schema = /test_\w+/.exec(database)[0];
  const flags = [`--schema=${schema}`, "--inserts", "--no-owner", "--no-privileges"];
  return `${execFileSync("pg_dump", [database.split("?")[0], ...flags], { encoding: "utf8" })
    .replaceAll(`${schema}.`, "")
    .split("\n")
    .filter((line) => !/^($|--|\\|SET |SELECT pg_catalog.set_config|CREATE SCHEMA)/.test(line))
    .join("\n")}\n`;
}
