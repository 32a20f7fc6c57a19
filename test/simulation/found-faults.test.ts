import { Code, ConnectError } from "@connectrpc/connect";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import { createJournal } from "../../server/runtime/journal.js";
import { createSqliteStore } from "../../server/store/sqlite.js";
import { startApp } from "../session/app.js";

// Faults that the simulation found, each in a plain test that no change of seed can miss.

/** A client whose first session is deleted as soon as it exists. `reply` stands for the network on the way back. */
async function clientOfDeletedSession(reply) {
  const { rpc } = await startApp({ model: scriptedModel(["Hello."]) });
  let isFirst = true;
  const link = linkFromStub({
    ...rpc,
    // A stream that saw the message would confirm it, whatever became of the reply.
    subscribe: (request, options) => rpc.subscribe(request.sessionKey ? { sessionId: "none" } : request, options),
    async sendMessage(request, options) {
      const response = await rpc.sendMessage(request, options);
      if (!isFirst) return response;
      isFirst = false;
      await rpc.deleteSession({ sessionId: response.sessionId });
      return reply(response);
    },
  });
  const overlay = createOverlay(link);
  onTestFinished(() => overlay.dispose());
  return overlay;
}

test("a stored message leaves the outbox if its session is deleted before it shows", async () => {
  const overlay = await clientOfDeletedSession((response) => response);
  await overlay.send("first");
  expect(await overlay.whenIdle()).toMatchObject({ sessionId: undefined, items: [], outbox: [] });
});

test("a message begins a new session if the last was deleted before the client learned its id", async () => {
  const lost = new ConnectError("a proxy refused the reply", Code.PermissionDenied);
  const overlay = await clientOfDeletedSession(() => Promise.reject(lost));
  await expect(overlay.send("first")).rejects.toMatchObject({ reason: "forbidden", cause: lost });
  await overlay.send("second");
  expect((await overlay.whenIdle()).items).toMatchObject([{ text: "second" }, { text: "Hello." }]);
});

test("a server that fails to read another's change reads it again", async () => {
  const store = createSqliteStore(":memory:");
  onTestFinished(store.close);
  const ignore = () => {};
  const entriesAfter = vi.fn(store.entriesAfter);
  let tell = ignore;
  const writer = createJournal({ ...store, watch: ignore }, ignore, ignore);
  const reader = createJournal({ ...store, entriesAfter, watch: (listener) => (tell = listener) }, ignore, ignore);
  const write = () => writer.update("s", (change) => change.setControl({ activeTime: change.now }));
  await write();
  const { session } = reader.watch("s", ignore);
  await reader.read("s");
  await write();
  entriesAfter.mockRejectedValueOnce(new Error("deliberate"));
  tell(["s"]);
  await expect.poll(() => session.state.cursor).toBe(2);
});
