import { execFileSync } from "node:child_process";
import { copyFileSync, readdirSync, rmSync, statSync } from "node:fs";
import { dirname } from "node:path";
import { EventService } from "sidecall/protocol";
import { expect, onTestFinished, test, vi } from "vitest";
import { backup } from "../../server/cli/backup.js";
import { bytesIn, execute, isPostgres, temporaryDatabase } from "../database.js";
import { clientOf, startApp } from "../session/app.js";
import { adminOf, photo, readFeed } from "./admin.js";
import { agentPayingInto, longAnswer, paymentsIn } from "./agent.js";
import { startNode, temporaryLedger } from "./processes.js";

/** As docs/deployment.md says to. */
function restore(database, file) {
  if (isPostgres(database)) {
    const flags = ["--clean", "--if-exists", "--no-owner", "--single-transaction"];
    return execFileSync("pg_restore", [...flags, "--dbname", database.split("?")[0], file]);
  }
  for (const side of ["-wal", "-shm"]) rmSync(`${database}${side}`, { force: true });
  copyFileSync(file, database);
}

test("a backup that is made under load restores to that moment, with its approval still to be answered", async () => {
  const [database, ledger, file] = [temporaryDatabase(), temporaryLedger(), temporaryDatabase(null)];
  const node = await startNode(database, ledger, { delayMs: 2 });
  const { sessionId, turn } = await node.rpc.sendMessage({ text: "pay", wait: true });
  const [read, pay] = turn.pendingCalls.map(({ callId }) => ({ sessionId, callId }));
  await node.rpc.submitToolResult({ ...read, outcome: { case: "text", value: "page" } });
  const { attachment } = await node.rpc.uploadAttachment({ sessionId, name: "a.png", data: photo(3_000_000) });
  const acknowledged = [];
  let isLoaded = true;
  const users = Array.from({ length: 6 }, (_, index) => `user${index}`);
  const load = async (user) => {
    const rpc = clientOf(node.url, user);
    for (let count = 0; isLoaded && count < 50; count++) {
      acknowledged.push([user, (await rpc.sendMessage({ text: "talk", wait: true })).sessionId]);
    }
  };
  const loads = Promise.all(users.map(load));
  await expect.poll(() => acknowledged.length, { timeout: 30_000 }).toBeGreaterThan(6);

  const before = [...acknowledged];
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  await backup([file, "--db", database]);
  await expect(backup([file, "--db", database])).rejects.toThrow(/already exists/);
  expect([readdirSync(dirname(file)), statSync(file).mode & 0o077]).toEqual([["test.db"], 0]);
  isLoaded = false;
  await loads;
  await node.rpc.sendMessage({ text: "too late", wait: true });
  const last = await startApp(agentPayingInto(ledger), { database });
  const { cursor } = await readFeed(await adminOf(last, EventService));
  await last.sidecall.close();
  node.signal("SIGKILL");
  await node.exited;

  restore(database, file);
  if (!isPostgres(database))
    expect(await execute(database, "SELECT * FROM pragma_integrity_check")).toEqual([{ integrity_check: "ok" }]);
  const app = await startApp(agentPayingInto(ledger), { database });
  expect((await app.rpc.listSessions({})).sessions.map(({ title }) => title)).toEqual(["pay"]);
  for (const [user, sessionId] of before) {
    expect((await app.as(user).getSession({ sessionId })).session.items[1].content.value.text).toBe(longAnswer);
  }
  expect(photo(3_000_000).equals((await app.rpc.getAttachment({ sessionId, attachmentId: attachment.id })).data)).toBe(
    true,
  );
  await app.rpc.decideApproval({ ...pay, approved: true, wait: true });
  expect([paymentsIn(ledger), node.logged]).toEqual([1, []]);
  // A reader of the feed that is ahead of the backup still hears what happens next.
  const { events } = await readFeed(await adminOf(app, EventService), cursor);
  expect(events.filter((event) => event.sessionId === sessionId).map(({ kind }) => kind.case)).toContain("usage");
  for (const userId of ["ann", ...users]) await app.sidecall.deleteUser({ userId });
  expect((await bytesIn(database)).match(/Paying now|word word/)).toBe(null);
}, 90_000);

test("a backup that fails leaves no file", async () => {
  const file = temporaryDatabase(null);
  await expect(backup([file, "--db", `${file}.typo`])).rejects.toThrow(/There is no .*typo/);
  await expect(backup([file, "--db", "package.json"])).rejects.toThrow(/not a database/);
  expect(readdirSync(dirname(file))).toEqual([]);
});
