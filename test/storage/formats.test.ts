// What a release stored must open in every later one. `make stored-format FORMAT=3` writes the folder of a new format.
// Never write a format again once it has been released.
import { copyFileSync, readdirSync, readFileSync } from "node:fs";
import { toJson } from "@bufbuild/protobuf";
import { EventService, InspectService, KeyService, SessionSchema } from "sidecall/protocol";
import { expect, test } from "vitest";
import { bytesIn, execute, isPostgres, rowsIn, temporaryDatabase } from "../database.js";
import { clientOf, refusal, skipTime, startApp } from "../session/app.js";
import { adminOf, readFeed } from "./admin.js";
import { agentPayingInto, longAnswer, paymentsIn } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";
import { writeFormat } from "./write-format.js";

const { NEW_FORMAT } = process.env;
const versions = NEW_FORMAT ? [NEW_FORMAT] : readdirSync("test/storage/formats");
const stemOf = (version, database) => `test/storage/formats/${version}/${isPostgres(database) ? "postgres" : "sqlite"}`;

async function loadFormat(version, database) {
  const stem = stemOf(version, database);
  if (isPostgres(database)) await execute(database, readFileSync(`${stem}.sql`, "utf8"));
  else copyFileSync(`${stem}.bin`, database);
  return JSON.parse(readFileSync(`${stem}.json`, "utf8"));
}

test.each(versions)("stored format %s opens whole, and its sessions go on", async (version) => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  if (NEW_FORMAT) await writeFormat(temporaryDatabase(), stemOf(version, database));
  const { time, deletedId, attachmentId, tokens, sessions } = await loadFormat(version, database);
  const { finished, waiting, crashed } = sessions;
  // Back to before it was made, so that nothing is overdue yet.
  skipTime(time - 60_000 - Date.now());
  const app = await startApp(agentPayingInto(ledger), { database });

  for (const expected of Object.values(sessions)) {
    expect(toJson(SessionSchema, await app.session(expected.id))).toMatchObject(expected);
  }
  expect(await refusal(app.session(deletedId))).toMatch(/^NotFound/);
  expect(await refusal(app.as("bob").getSession({ sessionId: finished.id }))).toMatch(/^NotFound/);
  expect(await app.ask("pay", { requestId: "finished" })).toMatchObject({
    sessionId: finished.id,
    cursor: finished.cursor,
  });
  expect((await app.rpc.listSessions({})).sessions.map(({ title }) => title)).toEqual(["talk", "pay", "Renamed"]);
  const { data } = await app.rpc.getAttachment({ sessionId: finished.id, attachmentId });
  expect(Buffer.from(data).toString()).toBe("Size 42");
  const range = await app.rpc.getAttachment({ sessionId: finished.id, attachmentId, offset: 3, length: 3 });
  expect(Buffer.from(range.data).toString()).toBe("e 4");
  const [live, revoked] = tokens.map((token) => clientOf(app.url, `Bearer ${token}`, true, KeyService));
  expect((await live.listKeys({})).keys).toHaveLength(2);
  expect(await refusal(revoked.listKeys({}))).toMatch(/revoked/);

  await app.sidecall.sweep();
  const inspect = await adminOf(app, InspectService);
  expect(await inspect.findSessions({ query: "renamed done" })).toMatchObject({
    sessions: [{ summary: { id: finished.id } }],
    stillIndexing: false,
  });

  await app.skip(90_000);
  await app.untilLines(crashed.id, ["user: talk", `assistant: ${longAnswer}`]);
  const { callId } = waiting.items.at(-1).toolCall;
  await app.rpc.decideApproval({ sessionId: waiting.id, callId, approved: true, wait: true });
  expect(paymentsIn(ledger)).toBe(1);
  expect((await app.ask("hello", { sessionId: finished.id })).turn.text).toBe("All done");
  const { events } = await readFeed(await adminOf(app, EventService));
  expect(events.filter(({ sessionId }) => sessionId === waiting.id).map(({ kind }) => kind.case)).toContain("usage");

  await app.rpc.uploadAttachment({ sessionId: finished.id, name: "notes.txt", data: Buffer.from("Size 42") });
  const { text, files } = await app.sidecall.exportUser({ userId: "ann" });
  expect([text.includes("a slip"), files.length, String(await files[0].read())]).toEqual([true, 1, "Size 42"]);
  expect(await app.sidecall.deleteUser({ userId: "ann" })).toEqual({ sessionCount: 3 });
  expect((await bytesIn(database)).match(/Size 42|a slip|Paying now|Be brief/g)).toBe(null);
  expect(app.logged).toEqual([]);
});

test.each(versions.filter((version) => version >= 2))(
  "stored format %s keeps the feed, unsent uploads, and what was still to be removed or reported",
  async (version) => {
    const database = temporaryDatabase();
    const { time, partId, sessions } = await loadFormat(version, database);
    const toRemove = () =>
      Promise.all(["erasures", "removed_items"].map(async (table) => (await rowsIn(database, table)).length));
    expect(await toRemove()).toEqual([1, 2]);
    skipTime(time - Date.now());
    const app = await startApp(agentPayingInto(temporaryLedger()), { database });
    const titles = [];
    const consumer = app.sidecall.consumeEvents("billing", ({ title }) => title && titles.push(title));
    await expect.poll(() => titles).toEqual(["pay", "search", "remind me", "talk"]);
    expect(await consumer.eventsSetAside()).toMatchObject([{ title: "Renamed" }]);
    const { files } = await app.sidecall.exportUser({ userId: "cy" });
    expect(String(await files[0].read())).toBe("Not sent");
    const joined = await app.as("cy").uploadAttachment({ sessionKey: "unsent", name: "whole.txt", partIds: [partId] });
    expect(joined.attachment.size).toBe("A part".length);

    await app.skip(61_000);
    expect([await toRemove(), (await bytesIn(database)).includes("half wiped")]).toEqual([[0, 0], false]);
    const { events } = await readFeed(await adminOf(app, EventService));
    const usage = events.find(({ sessionId, kind }) => sessionId === sessions.crashed.id && kind.case === "usage");
    expect(usage.kind.value).toMatchObject({ estimated: true, outputTokens: 3 });
  },
);

/** Has each node answer the approval that format 1 left waiting, which must pay once. */
async function expectWaitingApproval(nodes, { sessions: { waiting } }, ledger) {
  const decision = { sessionId: waiting.id, callId: waiting.items.at(-1).toolCall.callId, approved: true };
  for (const { rpc } of nodes) await rpc.decideApproval({ ...decision, requestId: "yes", wait: true });
  expect([paymentsIn(ledger), nodes.flatMap(({ logged }) => logged)]).toEqual([1, []]);
}

test("servers that start together on format 1 migrate it once", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const facts = await loadFormat(1, database);
  await expectWaitingApproval(await Promise.all([1, 2, 3].map(() => startNode(database, ledger))), facts, ledger);
}, 60_000);

test("a server that is killed in the middle of a migration leaves format 1 as it was", async () => {
  const [database, ledger] = [temporaryDatabase(), temporaryLedger()];
  const facts = await loadFormat(1, database);
  await expect(startNode(database, ledger, { dieAfter: "migration" })).rejects.toThrow("SIGKILL");
  const version = isPostgres(database)
    ? "version FROM sidecall_format"
    : "user_version AS version FROM pragma_user_version";
  expect(await execute(database, `SELECT ${version}`)).toEqual([{ version: 1 }]);
  await expect(rowsIn(database, "events")).rejects.toThrow(/no such table|does not exist/);
  await expectWaitingApproval([await startNode(database, ledger)], facts, ledger);
}, 60_000);
