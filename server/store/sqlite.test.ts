import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import Database from "better-sqlite3";
import { beforeEach, expect, onTestFinished, test } from "vitest";
import { createSqliteStore } from "./sqlite.js";

let path = "";

beforeEach(() => {
  const folder = mkdtempSync(join(tmpdir(), "sidecall-"));
  path = join(folder, "store.db");
  return () => rmSync(folder, { recursive: true });
});

function open() {
  const store = createSqliteStore(path);
  onTestFinished(store.close);
  return store;
}

test.each([
  [
    "a newer format",
    async () =>
      open()
        .close()
        .then(() => new Database(path).exec("PRAGMA user_version = 99").close()),
    /format 99.*Upgrade/,
  ],
  ["another program's data", () => new Database(path).exec("CREATE TABLE orders (id)").close(), /another program/],
  ["no database", () => writeFileSync(path, "a shopping list, and long enough to have a header"), /not a database/],
])("a file that holds %s is refused, untouched", async (_, prepare, message) => {
  await prepare();
  const before = readFileSync(path);
  expect(open).toThrow(message);
  expect(readFileSync(path)).toEqual(before);
});

test("only its owner can read a new file", () => {
  open();
  expect(statSync(path).mode & 0o077).toBe(0);
});
