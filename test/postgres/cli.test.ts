import { expect, test } from "vitest";
import { checkExists, withKeys } from "../../server/cli/database.js";
import { temporaryDatabase } from "../database.js";

test("the commands refuse a database on which no server has run, and make no tables in it", async () => {
  const database = temporaryDatabase();
  for (const _ of [1, 2]) await expect(checkExists(database)).rejects.toThrow(/has no tables of Sidecall's/);
  await withKeys(database, (keys) => keys.list());
  await checkExists(database);
});
