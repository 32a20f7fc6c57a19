// What only SQLite meets: other processes that read its file, and the disk that the file is on.
import { spawnSync } from "node:child_process";
import { randomUUID } from "node:crypto";
import { appendFileSync, mkdtempSync, rmdirSync, rmSync, statSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test } from "vitest";
import { bytesIn, rowsIn, temporaryDatabase } from "../database.js";
import { refusal, startApp } from "../session/app.js";
import { photo } from "./admin.js";
import { startNode, temporaryLedger } from "./processes.js";

const fine = { model: scriptedModel(() => "Fine.") };
const isFull = /^ResourceExhausted: the server's storage is full/;

test.for([1, 12])(
  "while a reader holds the file, deleting %i MB waits for nothing, and it is wiped afterwards",
  async (megabytes) => {
    const app = await startApp(fine, { database: temporaryDatabase(null) });
    const { sessionId } = await app.ask("SECRET");
    for (let count = 0; count < megabytes; count++) {
      await app.rpc.uploadAttachment({ sessionId, name: `${count}.png`, data: photo(2 ** 20, "SECRET") });
    }
    // In this process, so that a server which waited for it would wait in vain.
    const reader = new Database(app.database);
    onTestFinished(() => void reader.close());
    reader.exec("BEGIN; SELECT count(*) FROM sessions");
    await app.rpc.deleteSession({ sessionId });
    // At 5 s for each, waiting would outlast the test.
    for (let count = 0; count < 13; count++) await app.sidecall.sweep();
    expect([await refusal(app.session(sessionId)), (await app.ask("hi")).turn.text]).toEqual([
      expect.stringMatching(/^NotFound/),
      "Fine.",
    ]);
    expect((await bytesIn(app.database)).includes("SECRET")).toBe(true);
    expect(statSync(`${app.database}-wal`).size).toBeLessThan(10 * 2 ** 20);

    await app.restart();
    reader.exec("COMMIT");
    await app.sidecall.sweep();
    expect([(await bytesIn(app.database)).includes("SECRET"), app.logged]).toEqual([false, []]);
  },
  60_000,
);

/** The path of a database on a file system of its own. */
function onSmallDisk({ skip }, megabytes) {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-disk-"));
  const { status } = spawnSync("mount", ["-t", "tmpfs", "-o", `size=${megabytes}m`, "tmpfs", folder]);
  onTestFinished(() => {
    if (status === 0) spawnSync("umount", ["--lazy", folder]);
    rmdirSync(folder);
  });
  skip(status !== 0, "mounting a small file system needs root on Linux");
  return join(folder, "test.db");
}

/** Uploads to new sessions until one is refused, and gives their ids. */
async function fill(rpc) {
  const ids = [];
  for (;;) {
    const said = await refusal(
      rpc.sendMessage({ text: "SECRET", wait: true }).then(({ sessionId }) => {
        ids.push(sessionId);
        return rpc.uploadAttachment({ sessionId, name: "a.png", data: photo(1_500_000, "SECRET") });
      }),
    );
    if (said === "not refused") continue;
    expect(said).toMatch(isFull);
    return ids;
  }
}

test.for(["a small disk", "a limit on the size of files"])(
  "a server that has filled %s starts again, says so, and can delete",
  async (kind, context) => {
    const isDisk = kind === "a small disk";
    const database = isDisk ? onSmallDisk(context, 12) : temporaryDatabase(null);
    const start = () => startNode(database, temporaryLedger(), isDisk ? {} : { fileBlocks: 16_000 });
    const first = await start();
    const ids = await fill(first.rpc);
    expect(await first.readiness()).toMatch(/is full\. Sessions can still be read and deleted/);
    first.signal("SIGKILL");
    await first.exited;

    const node = await start();
    expect([await node.readiness(), node.logged.join()]).toEqual(Array(2).fill(expect.stringMatching(/is full/)));
    for (const sessionId of ids) await node.rpc.deleteSession({ sessionId });
    await expect.poll(() => rowsIn(database, "erasures")).toEqual([]);
    expect([await node.readiness(), (await bytesIn(database)).includes("SECRET")]).toEqual(["ready", false]);
    expect((await fill(node.rpc)).length).toBeGreaterThanOrEqual(ids.length - 1);
  },
  120_000,
);

test.for([false, true])(
  "on a disk that another program has filled, deleting makes room (restarted: %s)",
  async (isRestarted, context) => {
    const database = onSmallDisk(context, 24);
    const app = await startApp(fine, { database });
    const { sessionId } = await app.ask("SECRET");
    await app.rpc.uploadAttachment({ sessionId, name: "a.png", data: photo(6_000_000, "SECRET") });
    if (isRestarted) await app.sidecall.close();
    expect(() => appendFileSync(`${database}.other`, Buffer.alloc(24 * 2 ** 20))).toThrow(/ENOSPC/);
    if (isRestarted) await app.restart();
    const upload = (bytes) =>
      refusal(app.rpc.uploadAttachment({ sessionKey: randomUUID(), name: "b.png", data: photo(bytes) }));
    expect(await upload(3_000_000)).toMatch(isFull);
    await expect(app.sidecall.ready()).rejects.toThrow(/is full/);
    expect(await app.lines(sessionId)).toEqual(["user: SECRET", "assistant: Fine."]);

    await app.sidecall.deleteUser({ userId: "ann" });
    await app.sidecall.ready();
    expect([(await bytesIn(database)).includes("SECRET"), await upload(3_000_000)]).toEqual([false, "not refused"]);
    rmSync(`${database}.other`);
    expect(await upload(9_000_000)).toBe("not refused");
  },
  60_000,
);
