// A backup that is restored, or a replica that takes over, has less than the servers and clients have seen.
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { stopClock } from "../clock.js";
import { backUp } from "../database.js";
import { refusal, startApp } from "../session/app.js";
import { finish, manualModel, text } from "../session/models.js";

const textsOf = ({ items, outbox }) => [...items, ...outbox].map((each) => each.text);

test.for([false, true])("a conversation goes on from what the database still has (watched: %s)", async (isWatched) => {
  const app = await startApp({ model: scriptedModel(({ text }) => `re ${text}`) });
  const overlay = app.overlay();
  const say = (text) => overlay.send(text).then(overlay.whenIdle);
  if (isWatched) overlay.connect();
  await say("one");
  const restore = await backUp(app.database);
  for (const text of ["two", "three", "four"]) await say(text);
  await restore();
  expect(textsOf(await say("five"))).toEqual(["one", "re one", "five", "re five"]);
});

test("a session that the database no longer has is missing, even to a server that holds it", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  await app.ask("another");
  const restore = await backUp(app.database);
  const { sessionId } = await app.ask("go");
  await app.rpc.subscribe({ sessionId })[Symbol.asyncIterator]().next();
  await restore();
  expect(await refusal(app.ask("again", { sessionId }))).toMatch(/^NotFound/);
});

test.for([0, 3])("an answer whose middle is lost is written again, after %i other commits", async (commits) => {
  // A renewal of the lease is a commit too, and could come during the backup or the restore, or make up for the lost one.
  stopClock();
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const first = await model.next();
  first.write(text("Do "));
  await app.untilLines(sessionId, ["user: go", "assistant: Do  (streaming)"]);
  const restore = await backUp(app.database);
  first.write(text("not "));
  await app.untilLines(sessionId, ["user: go", "assistant: Do not  (streaming)"]);
  await restore();
  for (let count = 0; count < commits; count++) await app.rpc.renameSession({ sessionId, title: `${count}` });
  first.end(text("pay"), finish());
  await expect.poll(() => app.logged.join()).toContain("the database has lost commits");
  await app.skip(11_000);
  (await model.next()).end(text("Do not pay"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: Do not pay"]);
});

test("a client that was away shows no lost turn, even once the restored log has passed its cursor", async () => {
  const app = await startApp({ model: scriptedModel(({ text }) => `re ${text}`) });
  const overlay = app.overlay();
  const say = (text) => overlay.send(text).then(overlay.whenIdle);
  const { sessionId } = await say("one");
  const restore = await backUp(app.database);
  await say("lost");
  await restore();
  for (const text of ["two", "three"]) await app.ask(text, { sessionId });
  overlay.connect();
  const kept = ["one", "two", "three"].flatMap((text) => [text, `re ${text}`]);
  await expect.poll(() => textsOf(overlay.getStore().getState())).toEqual(kept);
});
