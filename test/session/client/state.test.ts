import { defineState, defineTool } from "sidecall";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { pausedModel } from "../../browser/paused-model.js";
import { backendTool, startApp } from "../app.js";
import { memory, reply, stateAt } from "../state.js";

const editing = (input, state = reply) => [{ call: state, input }, "Done."];
const echo = scriptedModel(({ state }) => JSON.stringify(state.reply));
const lastText = ({ items }) => items.at(-1).text;

/** Counts requests by method, and refuses those in `down` as a dead line does. */
function lineOf(app) {
  const line = { down: [], counts: {} };
  app.intercept = (request, response, pass) => {
    const name = request.url.split("/").at(-1);
    line.counts[name] = (line.counts[name] ?? 0) + 1;
    return line.down.includes(name) ? response.writeHead(503).end() : pass();
  };
  return line;
}

function watched(overlay, state) {
  const handle = overlay.state(state);
  handle.subscribe(() => {});
  return handle;
}

test("typing stays in the tab until the first message, which the model answers with it, in one write", async () => {
  const app = await startApp({ model: echo, state: [reply] });
  const line = lineOf(app);
  const overlay = app.overlay();
  const draft = overlay.state(reply);
  for (const key of "Dear Bo") draft.set((value) => ({ ...value, body: value.body + key }));
  expect(draft.get().body).toBe("Dear Bo");
  await draft.save();
  expect([line.counts.UpdateState, draft.info().status]).toEqual([undefined, "unsaved"]);
  await overlay.send("look");
  expect(lastText(await overlay.whenIdle())).toBe('{"subject":"","body":"Dear Bo"}');
  expect([line.counts.UpdateState, draft.info().status]).toEqual([1, "saved"]);
});

test("typing is saved by itself, no more than once a second", async () => {
  const app = await startApp({ model: echo, state: [reply] });
  const { sessionId } = await app.ask("hello");
  const line = lineOf(app);
  const draft = watched(app.overlay({ sessionId }), reply);
  const start = performance.now();
  for (let count = 1; count <= 200; count++) {
    draft.set({ subject: "", body: "x".repeat(count) });
    await new Promise(setImmediate);
  }
  await expect.poll(() => draft.info().status).toBe("saved");
  expect((await stateAt(app.rpc, reply, { sessionId }).value()).body).toHaveLength(200);
  expect(line.counts.UpdateState).toBeLessThanOrEqual(1 + (performance.now() - start) / 1_000);
});

test.for(["is committed", "is stopped"])("a preview that %s leaves what was typed into it", async (ending) => {
  const model = pausedModel(editing({ set: { body: "Dear Bo, sorry." } }));
  const app = await startApp({ model, state: [reply] });
  const overlay = app.overlay();
  const draft = watched(overlay, reply);
  await overlay.send("write");
  await expect.poll(() => draft.get().body).toBe("Dear Bo, sorry.");
  expect(draft.info().isPreview).toBe(true);
  draft.set({ subject: "Parcel", body: "Dear Bosse, sorry." });
  await draft.save();
  const stored = stateAt(app.rpc, reply, { sessionId: overlay.getStore().getState().sessionId });
  expect(await stored.value()).toEqual({ subject: "Parcel", body: "" });
  if (ending === "is stopped") await overlay.stop();
  model.finish();
  await overlay.whenIdle();
  const value = { subject: "Parcel", body: ending === "is stopped" ? "sse" : "Dear Bosse, sorry." };
  expect([draft.get(), await stored.value(), draft.info().isPreview]).toEqual([value, value, false]);
});

test.for([
  ["is committed", "Dear Bosse, sorry."],
  ["is stopped", "sse"],
])("a text that is not there yet is previewed, and if that %s, typing stays", async ([ending, text]) => {
  const schema = z.record(z.string(), z.string());
  const notes = defineState({ name: "notes", description: "By id.", schema, initial: {}, modelWrites: true });
  const model = pausedModel(editing({ append: { 7: "Dear Bo, sorry." } }, notes));
  const overlay = (await startApp({ model, state: [notes] })).overlay();
  const draft = watched(overlay, notes);
  await overlay.send("write");
  await expect.poll(() => draft.get()).toEqual({ 7: "Dear Bo, sorry." });
  draft.set({ 7: "Dear Bosse, sorry." });
  await draft.save();
  if (ending === "is stopped") await overlay.stop();
  model.finish();
  await overlay.whenIdle();
  expect(draft.get()).toEqual({ 7: text });
});

test("what is typed offline merges with the model's edit, and no message overtakes it", async () => {
  const script = editing({ replace: [{ path: "/body", find: "Monday", text: "Friday" }] });
  const model = scriptedModel(({ text, step, state }) => (text === "edit" ? script[step] : state.reply.body));
  const app = await startApp({ model, state: [reply] });
  const line = lineOf(app);
  const overlay = app.overlay();
  const draft = watched(overlay, reply);
  draft.set({ subject: "", body: "See you Monday." });
  await overlay.send("hello");
  const { sessionId } = await overlay.whenIdle();
  line.down = ["UpdateState"];
  draft.set({ subject: "", body: "Hi! See you Monday. Ann" });
  await expect(draft.save()).rejects.toMatchObject({ reason: "unreachable" });
  await app.ask("edit", { sessionId });
  await expect.poll(() => draft.get().body).toBe("Hi! See you Friday. Ann");
  const tries = line.counts.UpdateState;
  overlay.send("read").catch(() => {});
  await expect.poll(() => line.counts.UpdateState).toBeGreaterThan(tries);
  line.down = [];
  await expect.poll(async () => (await app.lines(sessionId)).at(-1)).toBe("assistant: Hi! See you Friday. Ann");
});

test("an approved tool reads what was typed just before the approval", async () => {
  const sent = [];
  const send = implement(backendTool("send"), async (_input, { state }) => sent.push((await state(reply).get()).body));
  const app = await startApp({ model: scriptedModel([{ call: send }, "Sent."]), tools: [send], state: [reply] });
  const overlay = app.overlay();
  await overlay.send("send it");
  const { items } = await overlay.whenIdle();
  overlay.state(reply).set({ subject: "", body: "Last words" });
  await overlay.approve(items[1].callId);
  await overlay.whenIdle();
  expect(sent).toEqual(["Last words"]);
});

test("between two tabs the later write to a member wins, and either can restore the other text", async () => {
  const app = await startApp({ model: echo, state: [reply] });
  const { sessionId } = await app.ask("hello");
  const one = watched(app.overlay({ sessionId }), reply);
  // It follows nothing, as if it were offline.
  const two = app.overlay({ sessionId }).state(reply);
  await Promise.all([one.save(), two.save()]);
  one.set({ subject: "Parcel", body: "From one" });
  await one.save();
  two.set({ subject: "", body: "From two" });
  await two.save();
  const after = { subject: "Parcel", body: "From two" };
  expect([two.get(), two.info().replaced]).toEqual([after, { body: "From one" }]);
  await expect.poll(() => [one.get(), one.info().replaced]).toEqual([after, { body: "From one" }]);
  one.restore();
  await one.save();
  expect([one.get().body, one.info().replaced]).toEqual(["From one", { body: "From two" }]);
  one.dropReplaced();
  await one.save();
  expect((await stateAt(app.rpc, reply, { sessionId }).read()).replacedJson).toBe("");
});

test("a value that the schema refuses stays on the screen with the reason, and is saved once it is mended", async () => {
  const app = await startApp({ model: echo, state: [reply] });
  const overlay = app.overlay();
  const draft = watched(overlay, reply);
  draft.set({ subject: "x".repeat(41), body: "" });
  await overlay.send("hello");
  expect(draft.info()).toMatchObject({ status: "refused", error: expect.stringContaining("subject: Too big") });
  draft.set(({ subject }) => ({ subject: `${subject.slice(2)} `, body: "" }));
  await draft.save();
  expect([draft.get().subject, draft.info().status]).toEqual([`${"x".repeat(39)} `, "saved"]);
});

test("each conversation has its own value, and typing follows the one that was left", async () => {
  const app = await startApp({ model: scriptedModel(editing({ set: { body: "Hi" } })), state: [reply] });
  const overlay = app.overlay();
  await overlay.send("write");
  const { sessionId } = await overlay.whenIdle();
  const draft = overlay.state(reply);
  expect(draft.get().body).toBe("Hi");
  await draft.save();
  draft.set({ subject: "Late", body: "Hi" });
  overlay.newConversation();
  expect(draft.get()).toEqual(reply.initial);
  await expect.poll(stateAt(app.rpc, reply, { sessionId }).value).toEqual({ subject: "Late", body: "Hi" });
  await overlay.openThread(sessionId);
  await draft.save();
  expect(draft.get().subject).toBe("Late");
});

test("a memory follows the model's edit and Undo, is listed and cleared, and goes with its user", async () => {
  const model = scriptedModel(editing({ append: { facts: ["vegan"] } }, memory));
  const app = await startApp({ model, state: [memory] });
  let authorization = "ann";
  const overlay = app.overlay({ headers: () => ({ authorization }) });
  const facts = watched(overlay, memory);
  await overlay.send("remember");
  const { items } = await overlay.whenIdle();
  expect(facts.get()).toEqual({ facts: ["vegan"] });
  await overlay.undoStateCall(items[1].id);
  expect((await overlay.whenIdle()).items[1].stateCall).toMatchObject({ scope: "user", undone: true });
  expect(facts.get()).toEqual({ facts: [] });
  facts.set({ facts: ["tall"] });
  await facts.save();
  expect(await overlay.listMemories()).toEqual([{ name: "memory", title: "Memory", value: { facts: ["tall"] } }]);

  // The app forgets to call reset().
  authorization = "bob";
  facts.set({ facts: ["tall", "private"] });
  await expect(facts.save()).rejects.toMatchObject({ reason: "user-changed" });
  await expect.poll(() => [facts.get(), facts.info().status]).toEqual([{ facts: [] }, "saved"]);
  expect(await stateAt(app.as("bob"), memory).read()).toMatchObject({ version: 0 });

  const other = app.overlay();
  await other.clearMemory("memory");
  expect(await other.listMemories()).toEqual([]);
});

test("a member that a deploy adds with a default is in a value that was stored before", async () => {
  const app = await startApp({ model: echo, state: [memory] });
  await stateAt(app.rpc, memory).write([{ path: "/facts", append: ["tall"] }]);
  const schema = z.object({ facts: z.array(z.string()), tags: z.array(z.string()).default([]) });
  const next = defineState({ ...memory, schema, initial: { facts: [], tags: [] } });
  await app.restart({ agents: { test: { model: echo, state: [next] } } });
  const facts = app.overlay().state(next);
  await facts.save();
  expect(facts.get()).toEqual({ facts: ["tall"], tags: [] });
});

test.for(["approve", "deny"])("onInput gets a call as it is written, and hears if it then fails (%s)", async (verb) => {
  const paste = defineTool({ name: "paste", description: "Paste.", input: z.object({ text: z.string() }) });
  const text = "A text that arrives in several pieces";
  const isLate = (part) => part.delta?.includes("several");
  const model = pausedModel([{ call: paste, input: { text } }, "Done."], isLate);
  const app = await startApp({ model, tools: [paste] });
  const overlay = app.overlay();
  const [handler, onInput] = [vi.fn(), vi.fn()];
  onTestFinished(overlay.tools.register(paste, handler, { onInput }));
  await overlay.send("paste");
  await expect.poll(() => onInput.mock.lastCall?.[0]).toEqual({ text: "A text that arrives in " });
  model.finish();
  const { items } = await overlay.whenIdle();
  await expect.poll(() => onInput.mock.lastCall[0]).toEqual({ text });
  await overlay[verb](items[1].callId);
  await overlay.whenIdle();
  expect([handler.mock.calls.length, onInput.mock.lastCall[1].signal.aborted]).toEqual(
    verb === "deny" ? [0, true] : [1, false],
  );
});
