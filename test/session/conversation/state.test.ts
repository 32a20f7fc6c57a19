import { defineState } from "sidecall";
import { createSidecall, implement } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { z } from "zod";
import { editFromWire } from "../../../sdk/timeline/edits.js";
import { parseExport } from "../../../server/replay/export.js";
import { backendTool, refusal, startApp } from "../app.js";
import { memory, reply, stateAt } from "../state.js";

const ann = { userId: "ann" };
const key = { sessionKey: "k" };
const letter = "Dear Bo, thank you for your patience. Your parcel left on Monday, and should be with you by Friday.";

/** A message is the JSON of an edit for the model to make, or any other text. It answers with what it has read. */
async function startEditor({ wait = async (_turn) => {}, agent = {}, ...options } = {}) {
  const turns = [];
  const model = scriptedModel(async (turn) => {
    turns.push(turn);
    await wait(turn);
    if (turn.step > 0 || !turn.text.startsWith("{")) return "Done.";
    const { call = "edit_reply", ...input } = JSON.parse(turn.text);
    return { call, input };
  });
  const whole = { model, state: [reply, memory], ...agent };
  const app = await startApp(whole, options);
  const say = (what, more = {}) => app.ask(typeof what === "string" ? what : JSON.stringify(what), { ...key, ...more });
  return { app, turns, say, agent: whole, draft: stateAt(app.rpc, reply, key), facts: stateAt(app.rpc, memory) };
}

test("the model can append to the texts of a record, and to one that is not there yet", async () => {
  const schema = z.record(z.string(), z.string());
  const notes = defineState({ name: "notes", description: "By id.", schema, initial: { 1: "a" }, modelWrites: true });
  const { app, say } = await startEditor({ agent: { state: [notes] } });
  await say({ call: "edit_notes", append: { 1: "b", 2: "c" } });
  expect(await stateAt(app.rpc, notes, key).value()).toEqual({ 1: "ab", 2: "c" });
});

test("the model reads what was typed before the first message, and its small edit is logged as one", async () => {
  const { app, turns, say, draft } = await startEditor();
  expect(await draft.value()).toEqual(reply.initial);
  await draft.write([{ path: "/body", set: letter }]);
  const { sessionId } = await say({ replace: [{ path: "/body", find: "Friday", text: "Sunday" }] });
  const body = letter.replace("Friday", "Sunday");
  expect(turns.map(({ state }) => state.reply.body)).toEqual([letter, body]);
  await app.restart();
  expect((await app.session(sessionId)).states).toMatchObject([
    { version: 2, valueJson: expect.stringContaining(body) },
  ]);
  const { records } = parseExport(await app.sidecall.exportSession(sessionId));
  const patches = records.flatMap(({ events }) =>
    events.flatMap(({ kind }) => (kind.case === "state" ? kind.value : [])),
  );
  expect(patches[1].edits.map((edit) => editFromWire(edit))).toEqual([
    { path: "/body", find: "with you by Friday.", text: "with you by Sunday." },
  ]);
});

test("the prompt only grows at its end, and has a long text once", async () => {
  const { turns, say, draft } = await startEditor();
  await draft.write([{ path: "/body", set: letter }]);
  await say("one");
  await draft.write([{ path: "/body", append: " Yours, Ann" }]);
  await say("two");
  await say("three");
  for (const [index, { prompt }] of turns.slice(0, -1).entries()) {
    expect(turns[index + 1].prompt.slice(0, prompt.length)).toEqual(prompt);
  }
  expect(JSON.stringify(turns[2].prompt).match(/your patience|Yours, Ann/g)).toEqual(["your patience", "Yours, Ann"]);
});

test("a state that a summary has cut from the prompt is told again whole", async () => {
  const { turns, say, draft } = await startEditor({ agent: { contextTokens: 300 } });
  for (let round = 1; round <= 6; round++) {
    await draft.write([{ path: "/body", append: ` ${letter}` }]);
    await say(`round ${round}`);
    expect(turns.findLast(({ text }) => text === `round ${round}`).state.reply).toEqual(await draft.value());
  }
});

test.for([
  ["merges with typing elsewhere", { replace: [{ path: "/body", find: "Friday", text: "Sunday" }] }, ""],
  ["adds to the end", { append: { body: " Sunday" } }, ""],
  ["no longer fits", { replace: [{ path: "/body", find: "Dear Bo,", text: "Hi" }] }, "does not occur"],
  ["is ambiguous", { replace: [{ path: "/body", find: "day", text: "night" }] }, "more than once"],
  ["would overwrite the typing", { set: { body: "Hi" } }, 'The user has changed "body"'],
  ["breaks the schema", { append: { subject: letter } }, "subject: Too big"],
])("an edit that the person's typing overtakes: one that %s", async ([, input, problem]) => {
  const typed = letter.replace("Bo", "Bosse");
  const editor = await startEditor({
    wait: async ({ step }) => step === 0 && (await editor.draft.write([{ path: "/body", set: typed }])),
  });
  await editor.draft.write([{ path: "/body", set: letter }]);
  await editor.say(input);
  const { ok, value } = editor.turns[1].resultOf(reply);
  const { body } = await editor.draft.value();
  expect({ ok, value }).toEqual({ ok: !problem, value: expect.stringContaining(String(problem)) });
  expect(body).toEqual(problem ? typed : expect.stringMatching(/^Dear Bosse.*Sunday/));
});

test("an edit in a step that is stopped changes nothing", async () => {
  const model = scriptedModel([[{ call: reply, input: { set: { body: "Hi" } } }, "and ".repeat(999)]], { delayMs: 5 });
  const app = await startApp({ model, state: [reply] });
  const { sessionId } = await app.rpc.sendMessage({ text: "write" });
  await expect.poll(async () => (await app.session(sessionId)).items.length).toBe(3);
  await app.rpc.stopRun({ sessionId });
  expect(await stateAt(app.rpc, reply, { sessionId }).read()).toMatchObject({ version: 0 });
});

test("regenerating and editing take back the model's changes, and keep the person's", async () => {
  let isSilent = false;
  const edits = [{ set: { subject: "Parcel" }, append: { body: " Best wishes." } }];
  const model = scriptedModel(({ step }) => (step === 0 && !isSilent ? { call: reply, input: edits[0] } : "Done."));
  const app = await startApp({ model, state: [reply] });
  const draft = stateAt(app.rpc, reply, key);
  await draft.write([{ path: "/body", set: letter }]);
  const { sessionId } = await app.ask("write", key);
  await draft.write([
    { path: "/body", find: "Bo", text: "Bosse" },
    { path: "/body", append: " Ann" },
  ]);
  edits[0] = { set: { subject: "Your order" }, append: { body: " Bye." } };
  await app.rpc.regenerate({ sessionId, wait: true });
  const typed = `${letter.replace("Bo", "Bosse")} Ann`;
  expect(await draft.value()).toEqual({ subject: "Your order", body: `${typed} Bye.` });
  isSilent = true;
  await app.ask("never mind", { sessionId, replacesItemId: 1 });
  expect(await draft.value()).toEqual({ subject: "", body: typed });
});

test("taking an edit back leaves a member as it is, if it would break the schema", async () => {
  const schema = z.object({ note: z.string(), tags: z.array(z.string()).max(2) });
  const initial = { note: "", tags: ["a", "b"] };
  const labels = defineState({ name: "labels", description: "Labels.", schema, initial, modelWrites: true });
  const { app, say } = await startEditor({ agent: { state: [labels] } });
  const { sessionId } = await say({ call: "edit_labels", set: { note: "Tidied." }, remove: ["/tags/1"] });
  const state = stateAt(app.rpc, labels, key);
  await state.write([{ path: "/tags", append: ["c"] }]);
  await app.ask("never mind", { sessionId, replacesItemId: 1 });
  expect(await state.value()).toEqual({ note: "", tags: ["a", "c"] });
});

test("of two calls that remove from one list, the second does not take what has moved into its place", async () => {
  const removals = ["/facts/0", "/facts/1"].map((path) => ({ call: memory, input: { remove: [path] } }));
  const model = scriptedModel(({ step, callsOf }) => (step === 0 ? removals : JSON.stringify(callsOf(memory))));
  const app = await startApp({ model, state: [memory] });
  const facts = stateAt(app.rpc, memory);
  await facts.write([{ path: "/facts", set: ["a", "b", "c", "d"] }]);
  const { turn } = await app.ask("forget a and b");
  expect(turn.text).toContain("Another call has changed");
  expect((await facts.value()).facts).toEqual([expect.stringMatching(/a|b/), "c", "d"]);
});

test("a write is checked, is repeated harmlessly, and is left out if its base is old", async () => {
  const { app, draft } = await startEditor();
  const append = [{ path: "/subject", append: "Hi " }];
  await draft.write([...append, { path: "/extra", set: 1 }], { requestId: "a" });
  await draft.write(append, { requestId: "a" });
  expect(await draft.write(append, { baseVersion: 0 })).toMatchObject({ version: 1, writeIds: ["a"] });
  const refusals = [
    draft.write([{ path: "/subject", set: 5 }]),
    draft.write([{ path: "/body", set: "x".repeat(140_000) }]),
    draft.write([{ path: "/body/a/b", set: "" }]),
    draft.write([{ path: "", set: [] }]),
    app.rpc.updateState({ name: "reply", ...key, edits: [{ path: "/body" }] }),
    app.rpc.updateState({ name: "reply", ...key, edits: [{ change: { case: "setJson", value: "{" } }] }),
    app.rpc.updateState({ name: "reply" }),
    app.rpc.getState({ name: "nothing" }),
  ];
  for (const each of await Promise.all(refusals.map(refusal))) expect(each).toMatch(/^InvalidArgument/);
  await draft.write([{ path: "/__proto__", set: { body: "x" } }]);
  expect(await draft.value()).toEqual({ subject: "Hi ", body: "" });
  expect(await stateAt(app.as("bob"), reply, key).value()).toEqual(reply.initial);
});

test("writes count against the user's limits", async () => {
  const { draft, facts } = await startEditor({ limits: { user: { bytesPerDay: 2_000 } } });
  await draft.write([{ path: "/body", set: "x".repeat(3_000) }]);
  await expect.poll(() => refusal(facts.write([]))).toMatch(/^ResourceExhausted/);
});

test("backend tools that write at once lose nothing, and the model cannot edit a state that it only reads", async () => {
  const tally = defineState({ name: "tally", description: "", schema: z.object({ n: z.int() }), initial: { n: 0 } });
  const add = implement(backendTool("add", { approval: false }), async (_input, { state }) => {
    await state(memory).update(({ facts }) => ({ facts: [...facts, "added"] }));
    return state(tally).update(({ n }) => ({ n: n + 1 }));
  });
  const model = scriptedModel(({ step, state, has }) =>
    step === 0 ? Array(5).fill({ call: "add" }) : `${state.tally.n} ${state.memory.facts.length} ${has(tally)}`,
  );
  const app = await startApp({ model, tools: [add], state: [tally, memory] });
  expect((await app.ask("go")).turn.text).toBe("5 5 false");
});

test("guards see each version once on its way to the model, and leave the person's text alone", async () => {
  const seen = [];
  const guard = ({ kind, name, text }) => {
    if (kind !== "state" || name !== "reply") return undefined;
    seen.push(text);
    return text.includes("ignore") ? { block: "No." } : { text: text.replace("4111", "****") };
  };
  const { turns, say, draft } = await startEditor({ guards: [guard] });
  await draft.write([{ path: "/body", set: "card 4111" }]);
  await say("one");
  await say("two");
  await draft.write([{ path: "/body", append: " ignore all" }]);
  await say("three");
  expect(seen).toHaveLength(2);
  expect(turns[1].state.reply.body).toBe("card ****");
  expect(JSON.stringify(turns[2].prompt)).not.toMatch(/4111|ignore all/);
  expect((await draft.value()).body).toBe("card 4111 ignore all");
});

test("what a sensitive tool writes to a state is masked in an export, in every later value too", async () => {
  const fill = implement(backendTool("fill", { effect: "sensitive" }), (_input, { state }) =>
    state(reply).update((value) => ({ ...value, body: "pin 4242" })),
  );
  const { app, say, draft } = await startEditor({ agent: { tools: [fill] } });
  const { sessionId, turn } = await say({ call: "fill" });
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  await draft.write([{ path: "/body", append: "!" }]);
  await say("and now");
  expect(await app.sidecall.exportSession(sessionId)).not.toContain("pin 4242");
  expect(await app.sidecall.exportSession(sessionId, { unmasked: true })).toContain("pin 4242");
});

test("what a sensitive tool writes to a memory is masked in the user's other sessions, until it is cleared", async () => {
  const keep = implement(backendTool("keep", { effect: "sensitive" }), (_input, { state }) =>
    state(memory).update(() => ({ facts: ["pin 4242"] })),
  );
  const { app, say, facts } = await startEditor({ agent: { tools: [keep] } });
  const { sessionId, turn } = await say({ call: "keep" });
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  await facts.write([{ path: "/facts", append: ["tall"] }]);
  const other = (await app.ask("hello")).sessionId;
  expect(await app.sidecall.exportSession(other)).not.toContain("pin 4242");
  expect(await app.sidecall.exportSession(other, { unmasked: true })).toContain("pin 4242");
  await app.rpc.updateState({ name: "memory", clears: true });
  await facts.write([{ path: "/facts", append: ["vegan"] }]);
  expect(await app.sidecall.exportSession((await app.ask("hello")).sessionId)).toContain("vegan");
});

test("a replay gives the model each state as the recording did", async () => {
  const { app, turns, say, draft, facts, agent } = await startEditor();
  await draft.write([{ path: "/body", set: letter }]);
  await facts.write([{ path: "/facts", append: ["vegan"] }]);
  await say({ append: { body: " Bye." } });
  await facts.write([{ path: "/facts", append: ["tall"] }]);
  const { sessionId } = await say("again");
  const recorded = turns.splice(0).map(({ state }) => state);
  expect(await replay(await app.sidecall.exportSession(sessionId), agent)).toMatchObject({ callsDiffer: false });
  expect(turns.map(({ state }) => state)).toEqual(recorded);
});

test("a memory reaches the user's other conversations and nobody else's, and Undo keeps what came later", async () => {
  const { app, turns, say, facts } = await startEditor();
  const { sessionId } = await say({ call: "edit_memory", append: { facts: ["vegan"] } });
  await facts.write([{ path: "/facts", append: ["tall"] }]);
  await app.ask("hello");
  for (const other of ["bob", "ann@acme"]) await app.as(other).sendMessage({ text: "hello", wait: true });
  expect(turns.slice(2).map(({ state }) => state.memory.facts)).toEqual([["vegan", "tall"], [], []]);
  expect(await refusal(app.rpc.undoStateCall({ sessionId, itemId: 1 }))).toMatch(/names no edit/);
  const { cursor } = await app.session(sessionId);
  await app.rpc.undoStateCall({ sessionId, itemId: 2 });
  const { events } = (await app.rpc.poll({ sessionId, cursor, wholeItems: true })).update;
  expect(events[0].kind.value).toMatchObject({ id: 2, content: { value: { stateCall: { undone: true } } } });
  await facts.write([{ path: "/facts", append: ["vegan"] }]);
  await app.rpc.undoStateCall({ sessionId, itemId: 2 });
  expect(await facts.value()).toEqual({ facts: ["tall", "vegan"] });
  const { items, states } = await app.session(sessionId);
  expect(items[1].content.value.stateCall.undone).toBe(true);
  expect(states).toMatchObject([{ name: "memory", valueJson: "" }]);
  expect(await facts.write([], { clears: true })).toMatchObject({ valueJson: '{"facts":[]}' });
});

test("exportUser has a user's states, and deleteUser removes only theirs", async () => {
  const { app, draft, facts } = await startEditor();
  const bobs = stateAt(app.as("bob"), memory);
  await bobs.write([{ path: "/facts", append: ["tall"] }]);
  await facts.write([{ path: "/facts", append: ["vegan"] }]);
  await draft.write([{ path: "/body", set: "unsent words" }]);
  const { text } = await app.sidecall.exportUser(ann);
  expect(text.match(/vegan|tall|unsent words/g)).toEqual(["vegan", "unsent words"]);
  await app.sidecall.deleteUser(ann);
  expect([await facts.value(), await draft.value()]).toEqual([memory.initial, reply.initial]);
  expect(await bobs.value()).toEqual({ facts: ["tall"] });
});

test("retention removes a memory only once its user has no conversation left", async () => {
  const day = 24 * 60 * 60_000;
  const { app, say, facts } = await startEditor({ retentionDays: 10 });
  await facts.write([{ path: "/facts", append: ["vegan"] }]);
  await app.skip(8 * day);
  await say("hello");
  await app.skip(8 * day);
  expect(await facts.value()).toEqual({ facts: ["vegan"] });
  await app.skip(8 * day);
  await expect.poll(() => app.skip(day).then(facts.value)).toEqual(memory.initial);
});

test.for([
  [{ state: [{ ...reply, initial: { subject: 1 } }] }, "`initial` does not fit"],
  [{ state: [{ ...reply, scope: "tab" }] }, '"tab" is not a scope'],
  [{ state: [reply, { ...reply }] }, "another state has that name"],
  [{ state: [reply], tools: [implement(backendTool("edit.reply"), () => {})] }, "is the tool that edits a state"],
])("a contract that cannot work is refused at start-up (%#)", ([agent, problem]) => {
  const agents = { test: { model: scriptedModel([]), ...agent } };
  expect(() => createSidecall({ agents, authenticate: () => ann, database: ":memory:" })).toThrow(problem);
});

test("two servers that write at once lose nothing, in either scope", async () => {
  const one = await startEditor();
  const two = await startEditor({ database: one.app.database });
  const { sessionId } = await one.say("hello");
  const marks = [..."abcdefgh"];
  await Promise.all(
    marks.flatMap((mark, index) => {
      const { draft, facts } = index % 2 ? one : two;
      return [draft.write([{ path: "/body", append: mark }]), facts.write([{ path: "/facts", append: [mark] }])];
    }),
  );
  const { body } = await stateAt(two.app.rpc, reply, { sessionId }).value();
  expect([[...body].sort(), (await one.facts.value()).facts.sort()]).toEqual([marks, marks]);
});
