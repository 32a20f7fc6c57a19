// Claims that are made ahead of time, and the place that a call is bound to.
import { defineTool } from "sidecall";
import { CancelCause, ToolCallState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { stopClock } from "../../clock.js";
import { cartAdd, cartRead, list, refusal, skipTime, startApp } from "../app.js";
import { call, finish, manualModel, resultsIn } from "../models.js";

const pay = defineTool({ name: "pay", description: "Pay." });
const tools = [cartRead, cartAdd, pay];
const manifest = { tools: tools.map(({ name }) => ({ name })), widgets: ["List"], location: "here", takesGrants: true };

/** A session in which the model has begun to write a call of this tool. */
async function startWriting(tool, page = manifest) {
  stopClock();
  const model = manualModel();
  const app = await startApp({ model, tools, widgets: [list] });
  const { sessionId } = await app.rpc.sendMessage({ text: "go", clientId: "tab", manifest: page });
  const request = await model.next();
  const toolName = tool.name.replace(".", "_");
  request.write({ type: "tool-input-start", id: "id", toolName });
  const current = async () => (await app.session(sessionId)).items[1]?.content.value;
  await expect.poll(current).toBeDefined();
  const ids = { sessionId, callId: (await current()).callId };
  async function endStep(...more) {
    request.end(call(toolName, tool === cartAdd ? '{"sku":"a"}' : "{}"), ...more, finish());
    await expect.poll(async () => (await current()).state).not.toBe(ToolCallState.PREPARING);
    return current();
  }
  return { app, model, ids, current, endStep };
}

const executing = (claimId) => ({ state: ToolCallState.EXECUTING, claimId });
const requested = { state: ToolCallState.REQUESTED };

test("a read-only call is granted as its step ends, and passes on if that client says nothing", async () => {
  const { app, ids, current, endStep } = await startWriting(cartRead);
  expect(await endStep()).toMatchObject({ ...executing("tab"), location: "" });
  await app.skip(2_000);
  expect(await current()).toMatchObject(requested);
  await app.rpc.claimToolCall({ ...ids, claimId: "other" });
  expect(await current()).toMatchObject(executing(""));
});

test("a client keeps a grant by claiming it, and one that takes no grants is given none", async () => {
  const { app, ids, current, endStep } = await startWriting(cartRead);
  await endStep();
  await app.rpc.claimToolCall({ ...ids, claimId: "tab" });
  await app.skip(30_000);
  expect(await current()).toMatchObject(executing("tab"));
  expect(await (await startWriting(cartRead, { ...manifest, takesGrants: false })).endStep()).toMatchObject(requested);
});

test("the first reservation starts the call as its step ends", async () => {
  const { app, ids, endStep } = await startWriting(cartAdd);
  for (const claimId of ["first", "second"]) await app.rpc.reserveToolCall({ ...ids, claimId });
  expect(await endStep()).toMatchObject(executing("first"));
  expect(await refusal(app.rpc.claimToolCall({ ...ids, claimId: "second" }))).toMatch(/another claim_id/);
});

test("a reservation is no start: Stop cancels the call, and no approval is skipped", async () => {
  const stopped = await startWriting(cartAdd);
  await stopped.app.rpc.reserveToolCall({ ...stopped.ids, claimId: "mine" });
  await stopped.app.rpc.stopRun(stopped.ids);
  expect((await stopped.current()).state).toBe(ToolCallState.CANCELLED);

  const { app, ids, current, endStep } = await startWriting(pay);
  await app.rpc.reserveToolCall({ ...ids, claimId: "mine" });
  await endStep();
  await app.rpc.reserveToolCall({ ...ids, claimId: "mine" });
  expect((await current()).state).toBe(ToolCallState.AWAITING_APPROVAL);
  await app.rpc.decideApproval({ ...ids, approved: true, claimId: "approver", location: "there" });
  expect(await current()).toMatchObject({ ...executing("approver"), location: "there" });
});

test.for([
  ["has lapsed", () => skipTime(3_000)],
  ["was released", ({ app, ids }) => app.rpc.releaseToolCall({ ...ids, claimId: "mine" })],
])("a reservation that %s starts nothing", async ([, undo]) => {
  const writing = await startWriting(cartAdd);
  await writing.app.rpc.reserveToolCall({ ...writing.ids, claimId: "mine" });
  await undo(writing);
  expect(await writing.endStep()).toMatchObject(requested);
});

test("a released claim puts the call back as if it had never started, and cannot take it again", async () => {
  const { app, ids, current, endStep } = await startWriting(cartAdd);
  await endStep();
  await app.rpc.claimToolCall({ ...ids, claimId: "mine" });
  await app.rpc.releaseToolCall({ ...ids, claimId: "another's" });
  expect((await current()).state).toBe(ToolCallState.EXECUTING);
  await app.rpc.releaseToolCall({ ...ids, claimId: "mine" });
  expect(await refusal(app.rpc.claimToolCall({ ...ids, claimId: "mine" }))).toMatch(/was released/);
  await app.rpc.stopRun(ids);
  expect((await current()).state).toBe(ToolCallState.CANCELLED);
});

test("a call is bound to the page that the model saw, however the page has moved since", async () => {
  const { app, model, ids, endStep, current } = await startWriting(cartAdd);
  await app.rpc.updateManifest({ ...ids, clientId: "tab", manifest: { ...manifest, location: "there" } });
  expect(await endStep()).toMatchObject({ location: "here", scope: "" });
  await app.rpc.submitToolResult({ ...ids, outcome: { case: "pageMoved", value: true } });
  expect(await current()).toMatchObject({ state: ToolCallState.CANCELLED, cancelCause: CancelCause.PAGE_MOVED });
  expect(resultsIn(await model.next())).toEqual([expect.stringMatching(/Not run yet, because the page moved/)]);

  const scoped = await startWriting(cartRead, { ...manifest, tools: [{ name: "cart.read", scope: "ticket 1" }] });
  expect(await scoped.endStep()).toMatchObject({ location: "", scope: "ticket 1" });
});

test("a queued message comes before a reserved call, and the model is invited to make the call again", async () => {
  const { app, model, ids, endStep } = await startWriting(cartAdd);
  await app.rpc.reserveToolCall({ ...ids, claimId: "mine" });
  await app.rpc.sendMessage({ sessionId: ids.sessionId, text: "thanks" });
  expect(await endStep()).toMatchObject({ state: ToolCallState.CANCELLED, cancelCause: CancelCause.NEW_MESSAGE });
  expect(resultsIn(await model.next())).toEqual([expect.stringMatching(/Not run yet.*Call it again if/)]);
});

test("widget actions cancel no call, and are answered in order once it has ended", async () => {
  const { app, ids, endStep } = await startWriting(pay);
  const { sessionId } = ids;
  await endStep({ ...call("show_List", '{"title":"Boots"}'), toolCallId: "widget" });
  for (const sku of ["a", "b"]) {
    await app.rpc.sendAction({ sessionId, widgetId: 3, name: "pick", payloadJson: JSON.stringify({ sku }) });
  }
  const picks = ['pick {"sku":"a"}', 'pick {"sku":"b"}'];
  const lines = async () => (await app.lines(sessionId)).filter((line) => /^p/.test(line));
  expect(await lines()).toEqual(["pay awaiting_approval", ...picks.map((line) => `${line} (queued)`)]);
  await app.rpc.decideApproval({ ...ids, approved: true });
  await app.rpc.submitToolResult({ ...ids, outcome: { case: "json", value: "" } });
  expect(await lines()).toEqual(["pay succeeded", ...picks]);
});
