// Nothing leaves a prompt unsaid.
import { implement } from "sidecall/server";
import { replay } from "sidecall/testing";
import { expect, test, vi } from "vitest";
import { backendTool, startApp } from "../app.js";
import { finish, manualModel, recordingModel, resultsIn, text, toolsIn } from "../models.js";

const readAgain = "sidecall_read_again";
const lastPrompt = (model) => JSON.stringify(model.requests.at(-1).prompt);
const filler = (name, length = 600) => `${name} `.padEnd(length, ".");

/** "refund 7" makes a refund, and "read" two long reads. "again 2 1000" reads item 2 from that offset. */
function script({ text, step }) {
  const [verb, ...numbers] = text.split(" ");
  const [id, offset, file] = numbers.map(Number);
  if (step > 0) return "Done.";
  if (verb === "again") return { call: readAgain, input: { item: id, offset, file } };
  const refund = { call: "refund", input: { order: id } };
  return { refund, read: [{ call: "read" }, { call: "read" }, refund] }[verb] ?? "Fine.";
}

/** A helper model that leaves only summaries to this one, and has no title or follow-up to offer. */
function forSummaries(model) {
  const silent = recordingModel([]);
  const isSummary = ({ prompt }) => prompt[0].content.startsWith("Write a summary");
  return { ...model, doStream: (request) => (isSummary(request) ? model : silent).doStream(request) };
}

async function start({ effect = "mutating", ...agent } = {}, options = {}) {
  const model = recordingModel(script);
  const helperModel = { ...recordingModel(() => `Summary ${helperModel.requests.length}.`), modelId: "small" };
  const tools = [
    implement(
      backendTool("refund", {
        approval: effect === "sensitive" ? undefined : false,
        effect,
        input: { type: "object" },
      }),
      () => "RECEIPT".padEnd(5_000, "!"),
    ),
    implement(backendTool("read", { effect: "read-only" }), () => `${"x".repeat(160_000)}THE END`),
  ];
  const given = { model, tools, ...agent, helperModel: forSummaries(Object(agent).helperModel ?? helperModel) };
  const app = await startApp(given, options);
  const chat = { app, agent: given, model, helperModel, sessionId: "", say, idOf };
  async function say(text, fields = {}) {
    const { sessionId, turn } = await app.ask(text, { sessionKey: "key", ...fields });
    chat.sessionId = sessionId;
    return turn;
  }
  async function idOf(start) {
    return (await app.session(chat.sessionId)).items.find(({ content }) => content.value.text?.startsWith(start)).id;
  }
  return chat;
}

async function outgrow({ say }, count = 8) {
  for (let index = 0; index < count; index++) await say(filler(`m${index}`));
}

test("a refund after long results stays in the prompt, and what was cut can be read again", async () => {
  const { say, model, helperModel } = await start();
  await say("read 7");
  expect(toolsIn(model.requests.at(-1))).not.toContain(readAgain);
  await say("Did that go through?");
  expect(lastPrompt(model)).toMatch(
    /read 7.*"order":7.*Cut here, after 1000 of 160009.*item\\":2.*RECEIPT.*Did that go/,
  );
  expect(lastPrompt(model).length).toBeLessThan(150_000);
  await say("again 2 130000");
  expect(model.requests.at(-1).prompt.at(-1).content[0].output.value).toMatch(/^{"text":"x{30001}THE END\\""}$/);
  expect(helperModel.requests).toEqual([]);
});

async function attach({ app, say }, text, name, data) {
  const { attachment } = await app.rpc.uploadAttachment({ sessionKey: "key", name, data });
  await say(text, { attachmentIds: [attachment.id] });
}

test.each([160_000, 250_000])(
  "two files of %i bytes in two messages can be compared, and later give way",
  async (size) => {
    const chat = await start();
    const wholeFiles = () => ["first", "second"].filter((name) => lastPrompt(chat.model).includes(filler(name, size)));
    await chat.say("read 7");
    for (const name of ["first", "second"]) await attach(chat, "Here", name, Buffer.from(filler(name, size)));
    expect(wholeFiles()).toEqual(["first", "second"]);
    await chat.say("Compare them");
    expect(wholeFiles()).toEqual(["first", "second"]);
    await outgrow(chat, 2);
    expect(wholeFiles()).toEqual([]);
  },
);

test.each([
  ["an image", Buffer.from("89504e470d0a1a0a00", "hex")],
  ["a PDF", Buffer.from("%PDF-1.4")],
])("%s can be read again after its turn is summarized, and then stays in its place", async (_, data) => {
  const guards = [({ kind }) => (kind === "tool-result" ? { block: "It was checked as a file." } : undefined)];
  const chat = await start({ contextTokens: 4_000 }, { guards });
  const files = () =>
    chat.model.requests.at(-1).prompt.flatMap(({ content }) => content.filter(({ type }) => type === "file"));
  await attach(chat, "Look", "scan", data);
  await outgrow(chat, 10);
  expect(files()).toEqual([]);
  await chat.say("again 1");
  expect(files().map((file) => Buffer.from(file.data))).toEqual([data]);
  const before = lastPrompt(chat.model).slice(0, -1);
  await chat.app.restart();
  await chat.say("hi");
  expect(lastPrompt(chat.model).slice(0, before.length)).toBe(before);
});

test("the agent's own model gets its headers and provider options with a summary too", async () => {
  const model = recordingModel(() => "Fine.");
  const modelOptions = { headers: { "x-tenant": "acme" }, providerOptions: { openai: { store: false } } };
  const app = await startApp({ model, modelOptions, contextTokens: 300 });
  await app.ask("two", { sessionId: (await app.ask(filler("one", 1_000))).sessionId });
  expect(model.requests).toMatchObject([modelOptions, modelOptions, modelOptions]);
});

test("past a budget that the app has set, the first of two files is an excerpt, and can be read again in pages", async () => {
  const chat = await start({ contextTokens: 100_000 });
  const { say, model } = chat;
  for (const name of ["first", "second"]) await attach(chat, "Here", name, Buffer.from(filler(name, 160_000)));
  expect(lastPrompt(model)).toContain(`${filler("first", 1_000)}\\\\n[Cut here`);
  expect(lastPrompt(model)).toContain(filler("second", 160_000));
  await say("again 1 1000 0");
  expect(JSON.parse(resultsIn(model.requests.at(-1))[0])).toEqual({ text: ".".repeat(40_000), nextOffset: 41_000 });
  await say("again 999");
  expect(lastPrompt(model)).toContain("Failed. There is no result or file there.");
});

test("a summary is made rarely, lists every effect, and lasts through a restart", async () => {
  const chat = await start({ contextTokens: 2_000 });
  await chat.say("refund 7");
  await outgrow(chat, 24);
  const { length } = chat.helperModel.requests;
  expect([length >= 2, length <= 4]).toEqual([true, true]);
  expect(lastPrompt(chat.helperModel)).toContain(`Summary ${length - 1}.`);
  await chat.app.restart();
  await chat.say("hi");
  const [summary] = chat.model.requests.at(-1).prompt[0].content;
  expect(JSON.parse(summary.text.replace(/^.*?\] /, ""))).toEqual({
    summary: `Summary ${length}.`,
    calls: [{ tool: "refund", outcome: "succeeded", input: '{"order":7}', item: 2 }],
  });
});

test("past a hundred effects, the oldest are counted", async () => {
  const calls = Array.from({ length: 130 }, (_, order) => ({ call: "refund", input: { order } }));
  const model = recordingModel(({ text, step }) => (text === "all" && step === 0 ? calls : "Done."));
  const { say } = await start({ model, contextTokens: 500 });
  for (const text of ["all", "hi"]) await say(text);
  const listed = JSON.parse(model.requests.at(-1).prompt[0].content[0].text.replace(/^.*?\] /, "")).calls;
  expect([listed.length, listed[0]]).toEqual([101, { tool: "refund", outcome: "succeeded", times: 30 }]);
});

test("an edit discards a summary that covers it, keeps one that does not, and hides no effect", async () => {
  const chat = await start({ contextTokens: 1_500 });
  const { say, idOf, model, helperModel } = chat;
  for (const text of ["hello", "refund 7"]) await say(text);
  await outgrow(chat);
  const { length } = helperModel.requests;
  await say("later", { replacesItemId: await idOf("m7") });
  expect([helperModel.requests.length, lastPrompt(model)]).toEqual([length, expect.stringContaining("Summary")]);
  await say("instead", { replacesItemId: await idOf("refund 7") });
  expect(lastPrompt(model)).toMatch(/^(?!.*Summary).*hello.*were not undone.*refund.*succeeded.*order.*7.*instead/);
  await say("other", { replacesItemId: await idOf("hello") });
  await outgrow(chat);
  expect(lastPrompt(model).match(/were not undone.*?order.{1,8}7/g)).toHaveLength(1);
});

test("regenerating an earlier turn tells of the effects of those that it removes", async () => {
  const chat = await start();
  for (const text of ["hello", "refund 7"]) await chat.say(text);
  await chat.app.rpc.regenerate({ sessionId: chat.sessionId, turnId: 1, wait: true });
  expect(lastPrompt(chat.model)).toMatch(/hello.*were not undone.*order.*7/);
});

test("a summary counts as usage of the model that wrote it, and toward the day's limit", async () => {
  const onEvent = vi.fn();
  const helperModel = manualModel();
  const chat = await start(
    { contextTokens: 300, helperModel },
    { onEvent, limits: { user: { tokensPerDay: 50_000 } } },
  );
  await chat.say(filler("one", 1_000));
  const second = chat.say("two");
  const usage = { inputTokens: { total: 45_000 }, outputTokens: { total: 5 } };
  (await helperModel.next()).end(text("Short."), { ...finish(), usage });
  expect((await second).errorMessage).toMatch(/limit for today/);
  const reported = { type: "usage", purpose: "summary", modelId: "manual", inputTokens: 45_000, estimated: false };
  expect(onEvent).toHaveBeenCalledWith(expect.objectContaining(reported));
});

test("a summary that is stopped is reported by its estimate, and not stored", async () => {
  const onEvent = vi.fn();
  const helperModel = manualModel();
  const chat = await start({ contextTokens: 300, helperModel }, { onEvent });
  await chat.say(filler("one", 1_000));
  await chat.say("two", { wait: false });
  const stopped = await helperModel.next();
  stopped.write(text("Lost."));
  await chat.app.rpc.stopRun({ sessionId: chat.sessionId });
  await expect
    .poll(() => onEvent.mock.calls.filter(([{ purpose }]) => purpose === "summary"))
    .toMatchObject([[{ estimated: true }]]);
  stopped.end(finish());
  const third = chat.say("three");
  (await helperModel.next()).end(text("Kept."), finish());
  await third;
  expect(lastPrompt(chat.model)).toMatch(/^(?!.*Lost).*Kept/);
});

test("a summary that goes down with its server is counted, and written again by the next", async () => {
  const onEvent = vi.fn();
  const helperModel = manualModel();
  const chat = await start({ contextTokens: 300, helperModel }, { onEvent });
  await chat.say(filler("one", 1_000));
  await chat.say("two", { wait: false });
  (await helperModel.next()).write(text("Lost."));
  await chat.app.restart();
  (await helperModel.next()).end(text("Kept."), {
    ...finish(),
    usage: { inputTokens: { total: 9 }, outputTokens: { total: 1 } },
  });
  await expect.poll(() => lastPrompt(chat.model)).toMatch(/^(?!.*Lost).*Kept/);
  const summaries = onEvent.mock.calls.filter(([{ purpose }]) => purpose === "summary");
  expect(summaries.map(([{ estimated }]) => estimated)).toEqual([true, false]);
});

test("if the helper fails the model writes the summary, and if that fails too the user's words stand in", async () => {
  const down = () => Promise.reject({ statusCode: 503, responseHeaders: { "retry-after": "0" } });
  const isSummary = ({ prompt }) => prompt[0].role === "system";
  for (const [write, expected] of [
    [() => "By the model.", /By the model/],
    [down, /could not be summarized.*one \./],
  ] as const) {
    const model = recordingModel((turn) => (isSummary(turn) ? write() : "Fine."));
    const { say } = await start({ contextTokens: 300, model, helperModel: recordingModel(down) });
    await say(filler("one", 1_000));
    expect((await say("two")).text).toBe("Fine.");
    expect(lastPrompt(model)).toMatch(expected);
  }
});

test("a helper with a small window reads the conversation in parts", async () => {
  const helperModel = recordingModel(({ text }) =>
    text.length > 5_000 ? Promise.reject({ statusCode: 413 }) : (text.match(/m\d+/g) ?? []).join(" "),
  );
  const chat = await start({ contextTokens: 6_000, helperModel });
  await outgrow(chat, 28);
  expect(lastPrompt(chat.model)).toMatch(/"m0 m1 m2 m3 m4 m5 m6 m7 m8 m9 m10 m11 m12/);
});

test("a summary, its effects and what is read again are masked with a sensitive tool", async () => {
  const helperModel = recordingModel(["It gave RECEIPT."]);
  const chat = await start({ contextTokens: 1_000, effect: "sensitive", helperModel });
  const [{ callId }] = (await chat.say("refund 987654")).pendingCalls;
  await chat.app.rpc.decideApproval({ sessionId: chat.sessionId, callId, approved: true, wait: true });
  await outgrow(chat);
  await chat.say("again 2");
  expect(lastPrompt(chat.model)).toMatch(/RECEIPT.*987654.*RECEIPT!/);
  const exported = await chat.app.sidecall.exportSession(chat.sessionId);
  expect(exported).toContain('"recap"');
  expect(exported.replaceAll("refund 987654", "")).not.toMatch(/RECEIPT|987654/);
});

test("a user's export has their summaries, but none that may quote a result which they may not see", async () => {
  const chat = await start({ contextTokens: 1_000 });
  await outgrow(chat, 6);
  await chat.say("refund 7");
  await outgrow(chat);
  const { text } = await chat.app.sidecall.exportUser({ userId: "ann" });
  expect(text).toMatch(/Summary 1\..*Not shown/s);
  expect(text).not.toContain(`Summary ${chat.helperModel.requests.length}.`);
});

test("a session with a summary replays", async () => {
  const chat = await start({ contextTokens: 1_000 });
  await chat.say("refund 7");
  await outgrow(chat);
  await chat.say("again 2");
  const exported = await chat.app.sidecall.exportSession(chat.sessionId);
  for (const recordedModel of [true, false]) {
    const { report } = await replay(exported, chat.agent, { recordedModel });
    expect(report).toMatch(/10 turns: no difference/);
  }
});

test("a history that is more than a step may hold, as 0.1.0 left some, keeps its oldest effect", async () => {
  const chat = await start();
  await chat.say("refund 7");
  const backend = chat.app.sidecall.as({ userId: "ann" });
  for (let count = 0; count < 30; count++) await backend.post({ sessionId: chat.sessionId, text: "x".repeat(120_000) });
  await chat.say("hi");
  expect(lastPrompt(chat.model)).toMatch(/Summary 1.*order.{1,8}7.*hi/);
  expect(lastPrompt(chat.helperModel)).toContain("refund 7");
});
