// Whatever a session has been through, its next prompt is one that the provider accepts.
import { defineTool } from "sidecall";
import { describe, expect, test } from "vitest";
import { z } from "zod";
import {
  anthropic,
  gemini,
  mistral,
  openaiCompatible,
  openaiResponses,
  providers,
  spec,
} from "../../providers/index.js";
import { cartAdd, cartRead, startApp } from "../app.js";
import { payCall, startPaying, startRemote, startWithProvider } from "../remote-model.js";

const done = { text: "Done." };
const reading = { name: "cart_read", input: {} };
const callIdsIn = ({ conversation }) => conversation.entries.filter(({ type }) => type === "call").map(({ id }) => id);
const pageWith = (...names) => ({ tools: names.map((name) => ({ name })) });

describe.each(providers)(`$name, spec ${spec}`, (provider) => {
  test("a tool of any name is called by its alias", async () => {
    const names = ["cart.add-one", `${"long.".repeat(12)}name`];
    const aliases = ["cart_add_one", `${"long_".repeat(12)}name`];
    const tools = names.map((name) => defineTool({ name, description: name }));
    const calls = aliases.map((name) => ({ name, input: {} }));
    const { app } = await startWithProvider(provider, [{ calls }], { tools });
    expect((await app.ask("go")).turn.pendingCalls.map(({ name }) => name)).toEqual(names);
  });

  test.each([
    ["empty", ["", ""]],
    ["repeated", ["same", "same"]],
    ["illegal", ["functions.pay:0", "x".repeat(70)]],
    ["made to look like ours", ["sc0000004", "sc0000006"]],
    // In the other two formats, an event with no id is not a call at all.
    ...(provider === anthropic || provider === openaiResponses ? [] : [["missing", [null, null]]]),
  ])("calls whose ids are %s each run, and go back under legal, unique, stable ids", async (_, ids) => {
    const step = { calls: ids.map((id, sum) => payCall({ id, input: { sum } })) };
    const input = z.object({ sum: z.number() });
    const { app, remote, pay, refusals } = await startPaying(provider, [step, step, done], { input });
    expect((await app.ask("go")).turn, app.logged.join()).toMatchObject({ text: "Done." });
    expect(pay.mock.calls.map(([{ sum }]) => sum)).toEqual([0, 1, 0, 1]);
    expect(callIdsIn(remote.requests[2]).slice(0, 2)).toEqual(callIdsIn(remote.requests[1]));
    expect(refusals()).toEqual([]);
  });

  test("the history is accepted after a denial, a stop among calls, and a stop in the middle of an answer", async () => {
    const asking = { reasoning: "Hm.", calls: [{ name: "cart_add", input: { sku: "a" } }, reading] };
    const replies = [asking, { ...asking, text: "So far", fault: "hang" }, done];
    const tools = [{ ...cartAdd, approval: true }, cartRead];
    const { app, remote, refusals } = await startWithProvider(provider, replies, { tools });
    const { sessionId, turn } = await app.ask("one");
    await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: false });
    await app.rpc.stopRun({ sessionId });
    await app.rpc.sendMessage({ sessionId, text: "two" });
    await expect.poll(async () => (await app.lines(sessionId)).join()).toMatch(/So far.*cart.read preparing/);
    await app.rpc.stopRun({ sessionId });
    await expect.poll(() => remote.requests[1].isOpen).toBe(false);
    expect((await app.ask("three", { sessionId })).turn.text).toBe("Done.");
    // Some packages wrap a failure's words in JSON.
    expect(remote.requests[2].results.map(({ output }) => /[A-Z]\w+/.exec(output)[0])).toEqual(["Denied", "Cancelled"]);
    expect(refusals()).toEqual([]);
  });

  test("blank text and half characters are never sent", async () => {
    const half = "a\ud83d";
    const schema = { type: "object", properties: { [half]: { type: "string", description: half } } };
    const tools = [defineTool({ name: "cart.read", description: half, effect: "read-only", input: schema })];
    const replies = [{ text: " \n", calls: [{ ...reading, input: { [half]: half } }] }, { text: half }, done];
    const { app, refusals } = await startWithProvider(provider, replies, { tools, instructions: half });
    const { sessionId, turn } = await app.ask(half);
    expect(refusals()).toEqual([]);
    const result = { callId: turn.pendingCalls[0].callId, outcome: { case: "text", value: " " } };
    await app.rpc.submitToolResult({ sessionId, ...result, wait: true });
    expect((await app.ask("more", { sessionId })).turn.text).toBe("Done.");
    expect(refusals()).toEqual([]);
  });

  test("a recursive schema goes out with no references, and input is checked against the original", async () => {
    const input = z.object({
      sum: z.number(),
      note: z.string().optional(),
      get rest() {
        return input.optional();
      },
    });
    const nested = (sum) => ({ sum: 1, rest: { sum: 2, rest: { sum: 3, rest: { sum } } } });
    const calls = [payCall({ input: nested("four") }), payCall({ input: nested(4) })];
    const { app, remote, pay } = await startPaying(provider, [{ calls }, done], { input });
    expect((await app.ask("go")).turn.text).toBe("Done.");
    expect(JSON.stringify(remote.requests[0].body)).not.toMatch(/\$ref|\$defs/);
    expect(pay).toHaveBeenCalledExactlyOnceWith(nested(4), expect.anything());
  });

  test("a history that is too long has its oldest turns summarized, in the prompt only", async () => {
    const turn = [{ calls: [payCall()] }, done];
    const tooLong = { status: 400, message: provider.overflowMessage };
    const { app, remote, refusals } = await startPaying(provider, [
      ...turn,
      ...turn,
      ...turn,
      tooLong,
      { text: "Paid twice." },
      done,
    ]);
    let sessionId = "";
    for (const text of ["one", "two", "three", "four"]) ({ sessionId } = await app.ask(text, { sessionId }));
    const { userTexts, results } = remote.requests.at(-1);
    expect(userTexts.join("")).toMatch(/^\[The app put this summary.*Paid twice.*"pay".*"pay".*threefour$/);
    expect(results).toMatchObject([{ name: "pay" }]);
    expect(await app.lines(sessionId)).toHaveLength(11);
    expect(refusals()).toEqual([]);
  });

  test("each prompt begins as the last did, whatever the page's order and context", async () => {
    const tools = [cartRead, { ...cartRead, name: "zoom" }, cartAdd];
    const { app, remote } = await startWithProvider(provider, [done, done, done], { tools });
    const page = (unavailableReason, ...names) => ({
      tools: [...pageWith(...names).tools, { name: "zoom", unavailableReason }],
    });
    const { sessionId } = await app.ask("one", { manifest: page("no map", "cart.add", "cart.read") });
    await app.ask("two", { sessionId, manifest: page("no map", "cart.read", "cart.add") });
    await app.ask("three", { sessionId, manifest: page("offline", "cart.add", "cart.read") });
    const [, before, after] = remote.requests.map(({ conversation }) => conversation);
    expect(after.tools.map(({ name }) => name)).toEqual(["cart_add", "cart_read"]);
    expect(JSON.stringify(before.entries)).toContain("no map");
    expect(after.entries.at(-1).text).toContain("offline");
    expect({ ...after, entries: after.entries.slice(0, before.entries.length) }).toEqual(before);
  });

  test("a history of calls is accepted after every page tool has gone", async () => {
    const { app, refusals } = await startWithProvider(provider, [{ calls: [reading] }, done]);
    const { sessionId, turn } = await app.ask("go", { manifest: pageWith("cart.read") });
    const result = { callId: turn.pendingCalls[0].callId, outcome: { case: "text", value: "x" }, manifest: {} };
    expect((await app.rpc.submitToolResult({ sessionId, ...result, wait: true })).turn.text).toBe("Done.");
    expect(refusals()).toEqual([]);
  });
});

test(`a conversation moves between providers of spec ${spec}, and none gets another's reasoning`, async () => {
  const route = [openaiResponses, anthropic, gemini, mistral];
  const remotes = await Promise.all(
    route.map((provider) => startRemote(provider, [{ reasoning: "Private.", text: "Reading.", calls: [reading] }])),
  );
  let current = remotes[0];
  const app = await startApp({ model: () => current.model, tools: [cartRead] });
  let sessionId = "";
  for (current of remotes) {
    ({ sessionId } = await app.ask("go", { sessionId }));
    expect(current.refusals()).toEqual([]);
    expect(JSON.stringify(current.requests[0].body)).not.toMatch(/Private|"(sig|rs|msg)_/);
  }
  expect(current.requests[0].results).toHaveLength(3);
});

test(`a conversation goes on when a gateway of spec ${spec} moves it to a stricter model`, async () => {
  const lenient = await startRemote(openaiCompatible, [{ reasoning: "Hm.", calls: [reading] }]);
  // The model's name stays the same, so only the refusal tells of the move.
  const strict = await startRemote({ ...mistral, createModel: openaiCompatible.createModel }, [done, done]);
  const app = await startApp({
    model: () => (lenient.requests.length === 0 ? lenient : strict).model,
    tools: [cartRead],
  });
  const { sessionId } = await app.ask("one");
  for (const text of ["two", "three"]) expect((await app.ask(text, { sessionId })).turn.text).toBe("Done.");
  expect(strict.refusals()).toEqual([expect.stringContaining("reasoning_content")]);
});
