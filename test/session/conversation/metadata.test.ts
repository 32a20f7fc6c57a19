import { implement } from "sidecall/server";
import { expect, test } from "vitest";
import { openaiCompatible } from "../../providers/index.js";
import { backendTool, list, refusal, startApp } from "../app.js";
import { finish, manualModel, recordingModel, text } from "../models.js";
import { payCall, startPaying } from "../remote-model.js";

/** An agent whose instructions are the mode that its functions were told of. */
const byMode = (model) => ({ model, instructions: ({ metadata }) => `mode ${metadata.mode}` });
const modesOf = ({ requests }) => requests.map(({ prompt }) => prompt[0].content.slice("mode ".length));

test("metadata reaches the agent's functions and tools through an approval and a restart, and not the model", async () => {
  const seen = [];
  const pay = implement(backendTool("pay"), (_, { metadata }) => void seen.push(metadata));
  const model = recordingModel([{ call: pay }, "Done"]);
  const app = await startApp({
    model: ({ metadata }) => metadata.key && model,
    tools: ({ metadata }) => (metadata.key ? [pay] : []),
  });
  const overlay = app.overlay();
  await overlay.send("go", { metadata: { key: "SECRET" } });
  const { items, sessionId } = await overlay.whenIdle();
  expect(items[0].metadata).toEqual({ key: "SECRET" });
  await app.restart();
  await app.rpc.decideApproval({ sessionId, callId: items[1].callId, approved: true, wait: true });
  expect(seen).toEqual([{ key: "SECRET" }]);
  expect(model.requests).toHaveLength(2);
  expect(JSON.stringify(model.requests)).not.toContain("SECRET");
});

test("a queued message's metadata counts from its own turn", async () => {
  const model = manualModel();
  const app = await startApp(byMode(model));
  const { sessionId } = await app.rpc.sendMessage({ text: "one", metadataJson: '{"mode":"a"}' });
  const first = await model.next();
  await app.rpc.sendMessage({ sessionId, text: "two", metadataJson: '{"mode":"b"}' });
  first.end({ type: "error", error: { statusCode: 503, responseHeaders: { "retry-after": "0" } } });
  (await model.next()).end(text("ok"), finish());
  (await model.next()).end(text("ok"), finish());
  expect(modesOf(model)).toEqual(["a", "a", "b"]);
});

test("an action, a regeneration and an edit keep their message's metadata, and a new message has its own", async () => {
  const model = recordingModel((turn) =>
    turn.text === "one" && turn.step === 0 ? { widget: list, props: { title: "x" } } : "ok",
  );
  const app = await startApp({ ...byMode(model), widgets: [list] });
  const modeAfter = async (command) => {
    await command;
    return modesOf(model).at(-1);
  };
  const { sessionId } = await app.ask("one", { metadataJson: '{"mode":"a"}' });
  const action = { sessionId, widgetId: 2, name: "pick", payloadJson: '{"sku":"s"}', wait: true };
  expect(await modeAfter(app.rpc.sendAction(action))).toBe("a");
  const { turnId } = (await app.session(sessionId)).run;
  expect(await modeAfter(app.ask("two", { sessionId }))).toBe("undefined");
  expect(await modeAfter(app.rpc.regenerate({ sessionId, turnId, wait: true }))).toBe("a");
  expect(await modeAfter(app.ask("three", { sessionId, metadataJson: '{"mode":"b"}' }))).toBe("b");
  expect(await modeAfter(app.ask("edited", { sessionId, replacesItemId: 1 }))).toBe("a");
  const replacesItemId = (await app.session(sessionId)).run.turnId;
  expect(await modeAfter(app.ask("again", { sessionId, replacesItemId, metadataJson: "{}" }))).toBe("undefined");
});

test("a message that is sent again from the outbox still has its metadata", async () => {
  const model = recordingModel(["ok"]);
  const app = await startApp(byMode(model));
  const { intercept } = app;
  app.intercept = (request, response, pass) =>
    request.url.endsWith("SendMessage") ? response.writeHead(403).end() : pass();
  const overlay = app.overlay();
  await expect(overlay.send("go", { metadata: { mode: "a" } })).rejects.toThrow();
  app.intercept = intercept;
  await expect.poll(() => overlay.getStore().getState().outbox).toHaveLength(1);
  await overlay.resend(overlay.getStore().getState().outbox[0].requestId);
  await overlay.whenIdle();
  expect(modesOf(model)).toEqual(["a"]);
});

test.each([
  ["[]", /must be a JSON object/],
  ["null", /must be a JSON object/],
  ["{", /is not JSON/],
  [JSON.stringify({ a: "x".repeat(4_096) }), /4096/],
])("metadata that is no small object is refused: %#", async (metadataJson, why) => {
  const app = await startApp({ model: recordingModel(["ok"]) });
  expect(await refusal(app.ask("go", { metadataJson }))).toMatch(why);
});

test("options are chosen for each step, and a tool is chosen by its own name if it is on offer", async () => {
  const choices = ["required", { type: "tool", toolName: "pay" }, { type: "tool", toolName: "gone" }];
  const modelOptions = ({ user, step, metadata }) => ({
    toolChoice: choices[step],
    stopSequences: [`${user.userId} ${metadata.mode}`],
  });
  const paying = { calls: [payCall()] };
  const { app, remote } = await startPaying(openaiCompatible, [paying, paying, { text: "Done." }], { modelOptions });
  await app.ask("go", { metadataJson: '{"mode":"fast"}' });
  expect(remote.requests.map(({ body }) => body.tool_choice?.function?.name ?? body.tool_choice)).toEqual([
    "required",
    "pay",
    undefined,
  ]);
  expect(remote.requests[0].body.stop).toEqual(["ann fast"]);
});
