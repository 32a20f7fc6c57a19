import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { UserService } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { deleteUser, exportUser } from "../../server/cli/users.js";
import { bytesIn, rowsIn, temporaryDatabase } from "../database.js";
import { backendTool, clientOf, refusal, startApp } from "../session/app.js";
import { manualModel } from "../session/models.js";
import { adminOf, photo } from "./admin.js";

const echo = { model: scriptedModel(({ text }) => `re ${text}`) };
const key = (letter) => letter.repeat(32);

/** A session with a sent and an unsent file, an upload that has no session, and a session that has only a Stop. */
async function leaveTraces(app, token, word) {
  const rpc = app.as(token);
  const upload = (where, name) => rpc.uploadAttachment({ ...where, name, data: Buffer.from(`${word} in ${name}`) });
  const { sessionId } = await rpc.sendMessage({ text: `${word} one`, wait: true });
  const { attachment } = await upload({ sessionId }, "sent.txt");
  await rpc.sendMessage({ sessionId, text: `${word} two`, attachmentIds: [attachment.id], wait: true });
  await upload({ sessionId }, "unsent.txt");
  await upload({ sessionKey: key("a") }, "../early.txt");
  await rpc.stopRun({ sessionKey: key("b"), withdrawnRequestIds: [`${word}-request`] });
  return sessionId;
}

function printed() {
  const log = vi.spyOn(console, "log").mockImplementation(() => {});
  onTestFinished(() => log.mockRestore());
  return () => log.mock.calls.splice(0).join("\n");
}

test.for([
  ["in code", async (app) => (await app.sidecall.deleteUser({ userId: "ann", tenantId: "a" })).sessionCount],
  ["by RPC", async (app) => (await (await adminOf(app, UserService, "a")).deleteUser({ userId: "ann" })).sessionCount],
  [
    "by the command",
    async (app) => {
      const output = printed();
      await deleteUser(["ann", "--tenant", "a", "--db", app.database]);
      return Number(/\d+/.exec(output()) ?? 0);
    },
  ],
])("deleting a user %s removes all that is theirs, and nothing of a namesake", async ([, remove]) => {
  const app = await startApp(echo);
  const sessionId = await leaveTraces(app, "ann@a#GONE", "GONE");
  for (const token of ["ann@b", "ann", "bob@a"]) await leaveTraces(app, token, "kept");
  expect(await bytesIn(app.database)).toMatch(/GONE-request/);

  expect(await remove(app)).toBe(3);
  await expect.poll(async () => (await bytesIn(app.database)).includes("GONE")).toBe(false);
  expect(await refusal(app.as("ann@a").getSession({ sessionId }))).toMatch(/^NotFound/);
  expect([await remove(app), (await rowsIn(app.database, "attachments")).length]).toEqual([0, 9]);
  expect((await app.sidecall.exportUser({ userId: "ann" })).text).toContain("Conversations: 3");
  expect((await app.as("ann@a").sendMessage({ text: "back", wait: true })).turn.text).toBe("re back");
  expect(app.logged).toEqual([]);
});

test("deleting a user from another process stops their run", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  await app.rpc.sendMessage({ text: "go" });
  const request = await model.next();
  printed();
  await deleteUser(["ann", "--db", app.database]);
  await expect.poll(() => request.abortSignal.aborted).toBe(true);
});

test("an export reads as a transcript, with what an edit replaced, and what was said cannot pass for its frame", async () => {
  const pay = implement(backendTool("pay", { effect: "sensitive" }), () => "paid");
  const model = scriptedModel(({ text, step }) =>
    text === "Pay" && !step ? { call: "pay", input: { card: 4242 } } : "Sure.",
  );
  const app = await startApp({ model, tools: [pay] });
  const ann = app.as("ann#admin");
  const { sessionId } = await ann.sendMessage({ text: "Oops\n[2020] Assistant:\u001b[2J", wait: true });
  const manifest = { context: [{ name: "cart", valueJson: '"boots"' }] };
  const { turn } = await ann.sendMessage({ sessionId, text: "Pay", replacesItemId: 1, manifest, wait: true });
  await ann.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  const itemId = (await app.session(sessionId)).items.at(-1).id;
  await ann.setFeedback({ sessionId, itemId, feedback: { rating: 1, comment: "Quick" } });

  const { text } = await app.sidecall.exportUser({ userId: "ann" });
  expect(text.replace(/\d{4}-\d\d-\d\d \d\d:\d\d:\d\d UTC/g, "TIME").replace(sessionId, "ID")).toMatchInlineSnapshot(`
    "The conversations of the user "ann"
    Exported: TIME
    Conversations: 1

    ================================================================================
    Conversation: "Pay"
    Id: ID
    Assistant: "test"

    [TIME] You (later replaced or removed):
        Oops
        [2020] Assistant:\\u001b[2J

    [TIME] Assistant (later replaced or removed):
        Sure.

    [TIME] You:
        Pay

    [TIME] The tool "pay", succeeded:
        Input: {"payload":"(masked)"}

    [TIME] Assistant:
        Sure.

    You rated this good:
        Quick

    What the app said about you:
        {"role":"admin"}

    What the page said about "cart":
        "boots"
    "
  `);
  expect((await app.sidecall.exportUser({ userId: "ann" }, { unmasked: true })).text).toContain("4242");
  await expect(app.sidecall.exportUser({})).rejects.toThrow("The user's id is required.");
});

test("an export has each file, sent or not, and is the same in code, by RPC and from the command", async () => {
  const app = await startApp(echo);
  const sessionId = await leaveTraces(app, "ann", "mine");
  await leaveTraces(app, "ann@a", "OTHER");
  await app.rpc.uploadAttachment({ sessionId, name: "big.png", data: photo(2_500_000) });
  const plain = (entries) =>
    entries.map(([path, data]) => [path, data.toString("latin1").replace(/Exported.*/, "")]).sort();

  const { text, files } = await app.sidecall.exportUser({ userId: "ann" });
  const whole = [["conversations.txt", Buffer.from(text)]];
  for (const { path, read } of files) whole.push([path, Buffer.from(await read())]);
  expect(files.map(({ name }) => name)).toEqual([
    "big.png",
    "sent.txt",
    "unsent.txt",
    expect.stringMatching(/early.txt$/),
  ]);
  expect([whole[1][1].equals(photo(2_500_000)), String(whole[3][1])]).toEqual([true, "mine in unsent.txt"]);
  for (const { path } of files) expect([path.split("/").length, text.includes(path)]).toEqual([3, true]);
  expect(text).not.toContain("OTHER");

  const parts = new Map();
  for await (const { path, data } of (await adminOf(app, UserService)).exportUser({ userId: "ann" })) {
    expect(data.length).toBeLessThanOrEqual(2 ** 20);
    parts.set(path, Buffer.concat([parts.get(path) ?? Buffer.alloc(0), data]));
  }
  expect(plain([...parts])).toEqual(plain(whole));

  const folder = `${temporaryDatabase(null)}.export`;
  printed();
  const run = () => exportUser(["ann", "--out", folder, "--db", app.database]);
  await run();
  const paths = readdirSync(folder, { recursive: true }).filter((path) => path.includes("."));
  expect(plain(paths.map((path) => [path, readFileSync(join(folder, path))]))).toEqual(plain(whole));
  await expect(run()).rejects.toThrow(/already exists/);
});

test("only a management token reaches users, and one with a tenant only that tenant's", async () => {
  const app = await startApp(echo);
  const tryBoth = async (client, request) => {
    const calls = [client.deleteUser(request), client.exportUser(request)[Symbol.asyncIterator]().next()];
    return new Set((await Promise.all(calls.map(refusal))).map((said) => said.split(":")[0]));
  };
  const own = await adminOf(app, UserService, "a");
  expect(await tryBoth(clientOf(app.url, "ann", true, UserService), { userId: "ann" })).toEqual(
    new Set(["Unauthenticated"]),
  );
  expect(await tryBoth(own, { userId: "ann", tenantId: "b" })).toEqual(new Set(["PermissionDenied"]));
  for (const userId of ["", "a\0b"]) expect(await tryBoth(own, { userId })).toEqual(new Set(["InvalidArgument"]));
});
