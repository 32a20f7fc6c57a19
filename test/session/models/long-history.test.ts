import { expect, onTestFinished, test, vi } from "vitest";
import { createLocalClient } from "../../../server/commands/local-client.js";
import { createCore } from "../../../server/core.js";
import { openStore } from "../../../server/store/open.js";
import { temporaryDatabase } from "../app.js";
import { recordingModel } from "../models.js";

function startServer(database) {
  const store = openStore(database);
  const model = recordingModel(["ok"]);
  const core = createCore({ store, agents: new Map([["test", { model }]]), report: vi.fn() });
  onTestFinished(() => core.close().then(store.close));
  const client = createLocalClient(core.service, { userId: "ann" });
  const reads = vi.spyOn(store, "finishedItems");
  return {
    reads,
    /** Gives the user's messages that the model then read. */
    async send(text, more = {}) {
      await client.sendMessage({ sessionKey: "key", text, wait: true, ...more });
      const asked = model.requests.at(-1).prompt.filter(({ role }) => role === "user");
      return asked.map(({ content }) => content[0].text);
    },
  };
}

test("a turn reads nothing again that the turn before it read", async () => {
  const { send, reads } = startServer(temporaryDatabase());
  for (const text of ["one", "two"]) await send(text);
  reads.mockClear();
  expect(await send("three")).toEqual(["one", "two", "three"]);
  const rows = reads.mock.settledResults.flatMap(({ value }) => value).map((bytes) => Buffer.from(bytes).toString());
  expect(rows.filter((row) => /one|two/.test(row))).toEqual([]);
});

test("a turn's history has what any server has added or taken away since", async () => {
  const database = temporaryDatabase();
  const [here, there] = [startServer(database), startServer(database)];
  for (const text of ["one", "two"]) await here.send(text);
  expect(await here.send("2", { replacesItemId: 3 })).toEqual(["one", "2"]);
  expect(await there.send("three")).toEqual(["one", "2", "three"]);
  expect(await here.send("four")).toEqual(["one", "2", "three", "four"]);
  expect(await there.send("1", { replacesItemId: 1 })).toEqual(["1"]);
  expect(await here.send("two")).toEqual(["1", "two"]);
});
