// Tools that a provider defines, through the real provider packages.

import { RunState } from "sidecall/protocol";
import { aiTools, implement } from "sidecall/server";
import { replay } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { namedEvent } from "../../providers/events.js";
import { anthropic, gemini, openaiResponses, openrouter } from "../../providers/index.js";
import { createAnthropic, createOpenAI } from "../../providers/packages.js";
import { backendTool, startApp } from "../app.js";
import { payCall, startRemote, startWithProvider } from "../remote-model.js";

const claudeTools = createAnthropic().tools;
const openaiTools = createOpenAI().tools;
const search = claudeTools.webSearch_20250305({ maxUses: 2 });
const pay = implement(backendTool("pay", { approval: false }), () => "paid");
const agent = { tools: [pay, ...aiTools({ search })] };
const done = { text: "Done." };

const block = (content_block, ...deltas) => [
  namedEvent("content_block_start", { index: 9, content_block }),
  ...deltas.map((delta) => namedEvent("content_block_delta", { index: 9, delta })),
  namedEvent("content_block_stop", { index: 9 }),
];
const searching = block(
  { type: "server_tool_use", id: "srvtoolu_1", name: "web_search", input: {} },
  { type: "input_json_delta", partial_json: '{"query":"boots"}' },
);
const resultOf = (content) => block({ type: "web_search_tool_result", tool_use_id: "srvtoolu_1", content });
const page = { type: "web_search_result", url: "https://example.com/", title: "Boots", encrypted_content: "SEALED" };
const found = resultOf([{ ...page, page_age: null }]);
const searched = ["search succeeded", "source: Boots <https://example.com/>"];

/** The types of the blocks in each message of a request to Anthropic. */
const shapeOf = ({ body }) => body.messages.map(({ content }) => content.map(({ type }) => type).join(" "));

test("a search is offered under its id, shows with its sources, and goes back as it came", async () => {
  const replies = [{ events: [...searching, ...found], text: "Found." }, done];
  const { app, remote, refusals } = await startWithProvider(anthropic, replies, agent);
  const { sessionId } = await app.ask("go");
  expect(remote.requests[0].body.tools).toContainEqual(
    expect.objectContaining({ type: "web_search_20250305", max_uses: 2 }),
  );
  expect(await app.lines(sessionId)).toEqual(["user: go", ...searched, "assistant: Found."]);
  const call = (await app.session(sessionId)).items[1].content.value;
  expect([call.runByProvider, call.inputJson, call.result]).toEqual([true, '{"query":"boots"}', undefined]);
  await app.restart();
  await app.ask("more", { sessionId });
  expect(shapeOf(remote.requests[1])).toEqual(["text", "server_tool_use web_search_tool_result text", "text"]);
  expect(remote.requests[1].body.messages[1].content[1].content).toMatchObject([page]);
  expect(refusals()).toEqual([]);
});

test.each([
  ["rewrites", ({ text }) => ({ text: text.replace("Boots", "[gone]") }), "[gone]"],
  ["blocks", () => ({ block: "Not here." }), "its result was blocked: Not here."],
])("a result that a guard %s is neither stored nor sent again as it came", async (_, verdict, expected) => {
  const replies = [{ events: [...searching, ...found], text: "Found." }, done];
  const tools = aiTools({ search }, { search: { showResult: true } });
  const { app, remote, refusals } = await startWithProvider(anthropic, replies, { tools });
  const guard = async (passage) =>
    passage.kind === "tool-result" && passage.name === "search" ? verdict(passage) : undefined;
  await app.restart({ guards: [guard] });
  const { sessionId } = await app.ask("go");
  await app.ask("more", { sessionId });
  for (const seen of [remote.requests[1].body.messages, (await app.session(sessionId)).items[1].content]) {
    expect(JSON.stringify(seen)).toContain(expected);
    expect(JSON.stringify(seen)).not.toMatch(/Boots|SEALED/);
  }
  expect(refusals()).toEqual([]);
});

test("a paused turn goes on, and its call gets its result in the next step, also in a replay", async () => {
  const replies = [{ events: searching, reason: "pause_turn" }, { events: found, text: "Found." }, done];
  const { app, remote, refusals } = await startWithProvider(anthropic, replies, agent);
  const { sessionId } = await app.ask("go");
  expect(await app.lines(sessionId)).toEqual(["user: go", ...searched, "assistant: Found."]);
  await app.ask("more", { sessionId });
  expect(remote.requests.slice(1).map(shapeOf)).toEqual([
    ["text", "server_tool_use"],
    ["text", "server_tool_use web_search_tool_result text", "text"],
  ]);
  expect(refusals()).toEqual([]);
  const exported = await app.sidecall.exportSession(sessionId);
  const { report } = await replay(exported, { ...agent, model: remote.model }, { recordedModel: true });
  expect(report).toMatch(/Found.*no difference/s);
});

test("a result that comes after the app's own call stays where it came", async () => {
  const replies = [{ events: searching, calls: [payCall()] }, { events: found, text: "Found." }, done];
  const { app, remote, refusals } = await startWithProvider(anthropic, replies, agent);
  await app.ask("more", { sessionId: (await app.ask("go")).sessionId });
  const start = ["text", "server_tool_use tool_use", "tool_result"];
  expect(remote.requests.slice(1).map(shapeOf)).toEqual([start, [...start, "web_search_tool_result text", "text"]]);
  expect(refusals()).toEqual([]);
});

test.each([
  ["fails", [...searching, ...resultOf({ type: "web_search_tool_result_error", error_code: "unavailable" })], "failed"],
  ["gets no result", searching, "outcome_unknown"],
])("a search that %s ends with its run, and the session goes on", async (_, events, state) => {
  const { app, refusals } = await startWithProvider(anthropic, [{ events, text: "Sorry." }, done], agent);
  const { sessionId, turn } = await app.ask("go");
  expect([turn.state, (await app.lines(sessionId))[1]]).toEqual([RunState.COMPLETED, `search ${state}`]);
  expect([(await app.ask("more", { sessionId })).turn.text, refusals()]).toEqual(["Done.", []]);
});

test("Stop during a search leaves a prompt that the provider takes", async () => {
  const { app, refusals } = await startWithProvider(anthropic, [{ events: searching, fault: "hang" }, done], agent);
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  await app.untilLines(sessionId, ["user: go", "search executing"]);
  await app.rpc.stopRun({ sessionId });
  expect([(await app.ask("more", { sessionId })).turn.text, refusals()]).toEqual(["Done.", []]);
});

test.each([gemini, openrouter])(
  "a fallback on $name is not offered the search, but reads what it found",
  async (other) => {
    const primary = await startRemote(anthropic, [
      { events: [...searching, ...found], text: "Found." },
      { status: 529, message: "Overloaded" },
    ]);
    const fallback = await startRemote(other, [done]);
    const app = await startApp({ ...agent, model: [primary.model, fallback.model] });
    const { turn } = await app.ask("more", { sessionId: (await app.ask("go")).sessionId });
    expect([turn.text, fallback.requests[0].tools]).toEqual(["Done.", ["pay"]]);
    expect(fallback.requests[0].results).toEqual([{ name: "search", output: expect.stringContaining(page.url) }]);
    expect(fallback.requests[0].results[0].output).not.toContain("SEALED");
  },
);

test("a provider's tool with `execute` asks for approval, and runs here", async () => {
  const execute = vi.fn(async ({ command }) => `ran ${command}`);
  const tools = aiTools({ bash: claudeTools.bash_20250124({ execute }) });
  const replies = [{ calls: [{ name: "bash", input: { command: "ls" } }] }, done];
  const { app, remote } = await startWithProvider(anthropic, replies, { tools, widgets: [] });
  const { sessionId, turn } = await app.ask("go");
  expect(remote.requests[0].body.tools).toMatchObject([{ type: "bash_20250124", name: "bash" }]);
  expect(execute).not.toHaveBeenCalled();
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
  expect(remote.requests[1].results).toEqual([{ name: "bash", output: '"ran ls"' }]);
});

const output = (item) =>
  ["added", "done"].map((when) => namedEvent(`response.output_item.${when}`, { output_index: 9, item }));

test.each([
  [true, ["apply_patch_call", "apply_patch_call_output"]],
  [false, ["function_call", "function_call_output"]],
])("OpenAI's patch goes back as a pair that matches, when approval is %s", async (approved, types) => {
  const tools = aiTools({ apply_patch: openaiTools.applyPatch({ execute: async () => ({ status: "completed" }) }) });
  const operation = { type: "delete_file", path: "a.txt" };
  const events = output({ type: "apply_patch_call", id: "apc_1", call_id: "call_1", status: "completed", operation });
  const modelOptions = { providerOptions: { openai: { store: false } } };
  const { app, remote } = await startWithProvider(openaiResponses, [{ events }, done], { tools, modelOptions });
  const { sessionId, turn } = await app.ask("go");
  await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved, wait: true });
  expect(remote.requests[1].body.input.slice(-2).map(({ type }) => type)).toEqual(types);
});

test("the image that OpenAI's tool makes is a file of the answer", async () => {
  const result = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";
  const events = output({ type: "image_generation_call", id: "ig_1", result });
  const tools = aiTools({ draw: openaiTools.imageGeneration() });
  const { app, remote, refusals } = await startWithProvider(openaiResponses, [{ events }, done], { tools });
  const { sessionId } = await app.ask("go");
  const [, call, image] = (await app.session(sessionId)).items.map(({ content }) => content.value);
  expect([call.name, image.attachments]).toMatchObject(["draw", [{ mediaType: "image/png" }]]);
  await app.ask("bluer", { sessionId });
  expect(remote.requests[1].body.input).toContainEqual({ type: "item_reference", id: "ig_1" });
  expect(refusals()).toEqual([]);
});

test("a tool that the provider runs cannot be made to ask", () => {
  expect(() => aiTools({ search }, { search: { approval: true } })).toThrow(/run by its provider/);
});
