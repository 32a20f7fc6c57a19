// How an answer may end, and what it may hold, through the real provider packages.

import { crc32 } from "node:zlib";
import { RunState } from "sidecall/protocol";
import { expect, test, vi } from "vitest";
import { z } from "zod";
import { dataEvent } from "../../providers/events.js";
import { anthropic, gemini, openaiCompatible, openrouter } from "../../providers/index.js";
import { createAmazonBedrock } from "../../providers/packages.js";
import { list, listen, startApp } from "../app.js";
import { finish, manualModel, text } from "../models.js";
import { payCall, skipPauses, startPaying, startWithProvider } from "../remote-model.js";

const done = { text: "Done." };
const filterNotice = "notice: The model's provider stopped the answer with its content filter.";
const input = z.object({ sum: z.number().optional() });
const png = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg==";

const linesAfter = async (app, said = "go") => (await app.lines((await app.ask(said)).sessionId)).slice(1);

test.each([
  ["error", openaiCompatible],
  ["abort", openaiCompatible],
  ["insufficient_system_resource", openaiCompatible],
  ["error", openrouter],
  ["MALFORMED_RESPONSE", gemini],
  ["MALFORMED_FUNCTION_CALL", gemini],
  ["UNEXPECTED_TOOL_CALL", gemini],
])("an answer that ends with %s is discarded with its call, and tried again", async (reason, provider) => {
  const { app, pay } = await startPaying(provider, [{ text: "Lost", calls: [payCall()], reason }, done]);
  skipPauses(app);
  expect(await linesAfter(app)).toEqual(["assistant: Done."]);
  expect(pay).not.toHaveBeenCalled();
});

test.each([
  ["eos", openaiCompatible, []],
  ["model_length", openaiCompatible, ["notice: The answer reached the model's length limit."]],
  ["IMAGE_PROHIBITED_CONTENT", gemini, [filterNotice]],
  ["OTHER", gemini, [expect.stringMatching(/^notice: .*may not be whole/)]],
])("an answer that ends with %s is kept, and says if it is not whole", async (reason, provider, notices) => {
  const { app } = await startWithProvider(provider, [{ text: "Some", reason }]);
  expect(await linesAfter(app)).toEqual(["assistant: Some", ...notices]);
});

test("no call of a refused answer runs, and the run ends", async () => {
  const { app, pay } = await startPaying(anthropic, [{ calls: [payCall(), payCall()], reason: "refusal" }]);
  expect(await linesAfter(app)).toEqual(["pay failed", "pay failed", filterNotice]);
  expect(pay).not.toHaveBeenCalled();
});

/** One message of AWS's binary event stream. */
function awsEvent(type, data) {
  const header = (name, value) =>
    Buffer.from([name.length, ...Buffer.from(name), 7, 0, value.length, ...Buffer.from(value)]);
  const word = (value) => Buffer.from(value.toString(16).padStart(8, "0"), "hex");
  const checked = (...parts) => Buffer.concat([...parts, word(crc32(Buffer.concat(parts)))]);
  const headers = Buffer.concat([header(":message-type", "event"), header(":event-type", type)]);
  const body = Buffer.from(JSON.stringify(data));
  return checked(checked(word(headers.length + body.length + 16), word(headers.length)), headers, body);
}

test("Bedrock's malformed output is tried again, and its refusal gets a notice", async () => {
  const reasons = ["malformed_model_output", "refusal"];
  const { url } = await listen((request, response) => {
    request.resume();
    response.write(awsEvent("contentBlockDelta", { contentBlockIndex: 0, delta: { text: `${reasons.length} left` } }));
    response.end(awsEvent("messageStop", { stopReason: reasons.shift() }));
  });
  const app = await startApp({ model: createAmazonBedrock({ baseURL: url, region: "x", apiKey: "key" })("nova") });
  skipPauses(app);
  expect(await linesAfter(app)).toEqual(["assistant: 1 left", filterNotice]);
});

const callChunk = (fields) => dataEvent({ choices: [{ index: 0, delta: { tool_calls: [{ index: 0, ...fields }] } }] });
const firstChunk = (args) => callChunk({ id: "call_1", type: "function", function: { name: "pay", arguments: args } });

test.each([
  ["is cut", { calls: [payCall({ input: '{"sum":1' })] }],
  ["comes broken in one chunk", { events: [firstChunk('{"sum":1')], reason: "tool_calls" }],
  [
    "goes on after it first parsed",
    { events: [firstChunk("{}"), callChunk({ function: { arguments: '{"sum":1}' } })], reason: "tool_calls" },
  ],
])("through OpenRouter, a call whose input %s does not run with an empty one", async (_, reply) => {
  const { app, remote, pay } = await startPaying(openrouter, [reply, done], { input });
  expect(await linesAfter(app)).toEqual(["pay failed", "assistant: Done."]);
  expect(remote.requests[1].results).toMatchObject([{ output: expect.stringMatching(/not JSON/) }]);
  expect(pay).not.toHaveBeenCalled();
});

test("a model may say nothing after a widget or an effect, but not after a lookup", async () => {
  const shown = { calls: [{ name: "show_List", input: { title: "Boots" } }] };
  const { app, remote } = await startPaying(openaiCompatible, [shown, {}, { calls: [payCall()] }, {}], {
    widgets: [list],
  });
  for (const said of ["show", "pay"]) expect((await app.ask(said)).turn.state).toBe(RunState.COMPLETED);
  expect(remote.requests).toHaveLength(4);

  const looking = await startWithProvider(openaiCompatible, [{ calls: [{ name: "cart_read", input: {} }] }, {}, done]);
  skipPauses(looking.app);
  const { sessionId, turn } = await looking.app.ask("look");
  const result = { sessionId, callId: turn.pendingCalls[0].callId, wait: true };
  const answered = await looking.app.rpc.submitToolResult({ ...result, outcome: { case: "text", value: "empty" } });
  expect(answered.turn.text).toBe("Done.");
});

test.each([
  ["in tags", "<think>\nTwo and two.\n</think>\n\nFour."],
  ["with no opening tag", "Two and two.\n</think>\n\nFour."],
])("reasoning %s is shown as reasoning, and is not sent back", async (_, said) => {
  const { app, remote } = await startWithProvider(openaiCompatible, [{ text: said }, done]);
  const { sessionId, turn } = await app.ask("go");
  expect(await app.lines(sessionId)).toEqual(["user: go", "reasoning: Two and two.\n", "assistant: Four."]);
  expect(turn.text).toBe("Four.");
  await app.ask("more", { sessionId });
  expect(JSON.stringify(remote.requests[1].body)).not.toContain("Two and two");
});

const geminiFile = (mimeType, data) =>
  dataEvent({ candidates: [{ content: { role: "model", parts: [{ inlineData: { mimeType, data } }] } }] });
const openrouterImage = dataEvent({
  choices: [
    { index: 0, delta: { images: [{ type: "image_url", image_url: { url: `data:image/png;base64,${png}` } }] } },
  ],
});

test.each([
  ["Gemini", gemini, geminiFile("image/png", png), png],
  ["OpenRouter", openrouter, openrouterImage, "image-1-1.png"],
])("an image alone is an answer from %s, which is kept and is in later prompts", async (_, provider, event, trace) => {
  const { app, remote, refusals } = await startWithProvider(provider, [{ events: [event] }, done]);
  const { sessionId, turn } = await app.ask("draw");
  expect(turn.state).toBe(RunState.COMPLETED);
  const [{ id: attachmentId, ...about }] = (await app.session(sessionId)).items[1].content.value.attachments;
  expect(about).toMatchObject({ name: "image-1-1.png", mediaType: "image/png" });
  // An upload that no message holds would be gone by now.
  await app.skip(2 * 24 * 60 * 60_000);
  const { data } = await app.rpc.getAttachment({ sessionId, attachmentId });
  expect(Buffer.from(data).toString("base64")).toBe(png);
  await app.ask("bluer", { sessionId });
  expect(JSON.stringify(remote.requests[1].body)).toContain(trace);
  expect(refusals()).toEqual([]);
});

test("a model's file gets the type of its bytes, an address is only a link, and too much gets a notice", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const file = (mediaType, data) => ({ type: "file", mediaType, data: { type: "data", data } });
  const answered = app.ask("go");
  (await model.next()).end(
    file("image/png", Buffer.from("<script>alert(1)</script>")),
    file("application/x-msdownload", Buffer.from([77, 90, 0, 0])),
    file("audio/L16;rate=24000", Buffer.alloc(8)),
    { type: "file", mediaType: "image/png", data: { type: "url", url: new URL("https://example.com/a.png") } },
    file("image/png", Buffer.alloc(10 * 2 ** 20 + 1)),
    finish(),
  );
  const { sessionId } = await answered;
  const files = (await app.session(sessionId)).items.flatMap(({ content }) => content.value.attachments ?? []);
  expect(files.map(({ name, mediaType }) => `${name} ${mediaType}`)).toEqual([
    "file-1-1.txt text/plain",
    "file-1-2.bin application/octet-stream",
    "file-1-3.l16 audio/l16",
  ]);
  expect((await app.rpc.getAttachment({ sessionId, attachmentId: files[1].id })).data).toHaveLength(4);
  expect((await app.lines(sessionId)).slice(-2)).toEqual([
    "source:  <https://example.com/a.png>",
    expect.stringMatching(/^notice: .*10 MB/),
  ]);
});

test("pings keep a silent step alive, though not for ever", async () => {
  const model = manualModel();
  const app = await startApp({ model, modelTimeoutMs: 77_000 });
  const restart = vi.fn();
  const { after, now } = app.clock;
  app.clock.after = (ms, fire) => Object.assign(after(ms, fire), ms === 77_000 && { restart });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const request = await model.next();
  request.write({ type: "ping" });
  await expect.poll(() => restart.mock.calls).toHaveLength(1);
  app.clock.now = () => {
    app.clock.now = now;
    return now() + 16 * 60_000;
  };
  request.end({ type: "ping" }, text("Hi"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: Hi"]);
  expect(restart).toHaveBeenCalledTimes(2);
});

test("a provider's warning is logged once, and not at each step", async () => {
  const { app } = await startWithProvider(openaiCompatible, [done, done], { modelOptions: { topK: 3 } });
  await app.ask("one");
  await app.ask("two");
  expect(app.logged.map((line) => JSON.parse(line))).toMatchObject([
    { level: "warn", warning: "gateway.chat local: unsupported topK." },
  ]);
});
