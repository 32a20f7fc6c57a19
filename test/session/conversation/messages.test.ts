import { RunState } from "sidecall/protocol";
import { scriptedModel } from "sidecall/testing";
import { describe, expect, test } from "vitest";
import { cartRead, refusal, startApp } from "../app.js";
import { finish, manualModel, recordingModel, text } from "../models.js";

const echo = () => recordingModel((turn) => `You said ${turn.text}`);

describe.each([
  ["binary", true],
  ["JSON", false],
])("over %s", (_, binary) => {
  test("a conversation goes on in one session, and the model reads all of it", async () => {
    const model = echo();
    const app = await startApp({ model, instructions: "Be brief." }, { binary });
    const { sessionId, turn } = await app.ask("one");
    expect(turn).toMatchObject({ state: RunState.COMPLETED, text: "You said one" });
    expect((await app.ask("two", { sessionId })).turn.text).toBe("You said two");
    expect(model.requests[1].prompt.map(({ role }) => role)).toEqual(["system", "user", "assistant", "user"]);
  });

  test.each(["a\0b", "\uFEFFmarked", "😀 'quotes' \"too\"; DROP TABLE items", "line\r\nbreaks\u2028"])(
    "%j is stored and read back as it is",
    async (said) => {
      const app = await startApp({ model: scriptedModel((turn) => turn.text) }, { binary });
      const { sessionId } = await app.ask(said);
      await app.restart();
      expect(await app.lines(sessionId)).toEqual([`user: ${said}`, `assistant: ${said}`]);
    },
  );
});

test("a repeated first message makes one session, one message and one answer", async () => {
  const model = echo();
  const app = await startApp({ model });
  const replies = await Promise.all([1, 2, 3].map(() => app.ask("hi", { requestId: "r1" })));
  replies.push(await app.ask("hi", { requestId: "r1" }));
  expect(new Set(replies.map(({ sessionId, turn }) => `${sessionId} ${turn.text}`)).size).toBe(1);
  expect(await app.lines(replies[0].sessionId)).toEqual(["user: hi", "assistant: You said hi"]);
  expect(model.requests).toHaveLength(1);
});

test("text, reasoning and calls keep their order when the provider uses one id for all", async () => {
  const model = manualModel();
  const app = await startApp({ model, tools: [cartRead] });
  const asked = app.ask("go");
  const read = { type: "tool-call", toolCallId: "0", toolName: "cart_read", input: "" };
  const end = { type: "text-end", id: "0" };
  (await model.next()).end(
    { type: "reasoning-delta", id: "0", delta: "hm" },
    text("a"),
    end,
    read,
    text("b"),
    end,
    read,
    finish(),
  );
  const { sessionId, turn } = await asked;
  expect(await app.lines(sessionId)).toEqual([
    "user: go",
    "reasoning: hm",
    "assistant: a",
    "cart.read requested",
    "assistant: b",
    "cart.read requested",
  ]);
  expect(turn.text).toBe("a\n\nb");
  expect(new Set(turn.pendingCalls.map(({ callId }) => callId)).size).toBe(2);
});

test("an emoji split between deltas stays whole, and half of one is replaced", async () => {
  const model = manualModel();
  const app = await startApp({ model }, { binary: false });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const request = await model.next();
  request.write(text("a\ud83d"));
  await app.untilLines(sessionId, ["user: go", "assistant: a (streaming)"]);
  request.end(text("\ude00 \ude00"), finish());
  await app.untilLines(sessionId, ["user: go", "assistant: a😀 \uFFFD"]);
});

test("messages sent during an answer wait for it, and are then answered together", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "one" });
  const first = await model.next();
  await app.rpc.sendMessage({ sessionId, text: "two" });
  await app.rpc.sendMessage({ sessionId, text: "three" });
  expect(await app.lines(sessionId)).toEqual(["user: one", "user: two (queued)", "user: three (queued)"]);
  first.end(text("1"), finish());
  (await model.next()).end(text("2 and 3"), finish());
  await app.untilLines(sessionId, ["user: one", "assistant: 1", "user: two", "user: three", "assistant: 2 and 3"]);
  expect(model.requests).toHaveLength(2);
});

test("a full queue refuses the next message", async () => {
  const app = await startApp({ model: manualModel() });
  const { sessionId } = await app.rpc.sendMessage({ text: "first" });
  for (let count = 0; count < 20; count++) await app.rpc.sendMessage({ sessionId, text: "more" });
  expect(await refusal(app.rpc.sendMessage({ sessionId, text: "more" }))).toMatch(/^ResourceExhausted: .* 20 messages/);
});

test.each([
  ["before the first token", [], []],
  ["in text", [text("So far")], ["assistant: So far (interrupted)"]],
  ["in reasoning", [{ type: "reasoning-delta", id: "0", delta: "Hm" }], ["reasoning: Hm (interrupted)"]],
  ["in a call's input", [{ type: "tool-input-start", id: "0", toolName: "cart_read" }], ["cart.read cancelled"]],
])("stopping %s aborts the provider, keeps what was shown, and lets the next message work", async (_, parts, kept) => {
  const model = manualModel();
  const app = await startApp({ model, tools: [cartRead] });
  const { sessionId } = await app.rpc.sendMessage({ text: "one" });
  const request = await model.next();
  request.write(...parts);
  await expect.poll(() => app.lines(sessionId)).toHaveLength(1 + kept.length);
  await app.rpc.sendMessage({ sessionId, text: "never mind" });
  await app.rpc.stopRun({ sessionId });
  expect(request.abortSignal.aborted).toBe(true);
  expect((await app.session(sessionId)).run.state).toBe(RunState.STOPPED);

  await app.rpc.sendMessage({ sessionId, text: "two" });
  const next = await model.next();
  expect(JSON.stringify(next.prompt)).not.toMatch(/never mind|tool-call|Hm/);
  next.end(text("ok"), finish());
  await app.untilLines(sessionId, ["user: one", ...kept, "user: never mind (withdrawn)", "user: two", "assistant: ok"]);
  expect(app.logged).toEqual([]);
});

test("a late repeat of a stop leaves the next run alone", async () => {
  const app = await startApp({ model: manualModel() });
  const { sessionId } = await app.rpc.sendMessage({ text: "one" });
  await app.rpc.stopRun({ sessionId, requestId: "stop" });
  await app.rpc.sendMessage({ sessionId, text: "two" });
  await app.rpc.stopRun({ sessionId, requestId: "stop" });
  expect((await app.session(sessionId)).run.state).toBe(RunState.RUNNING);
});

test("a caller who stops waiting does not stop the run", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const leave = new AbortController();
  const asked = refusal(app.rpc.sendMessage({ text: "hi", wait: true, requestId: "r" }, { signal: leave.signal }));
  const request = await model.next();
  leave.abort();
  expect(await asked).toMatch(/^Canceled/);
  const again = app.ask("hi", { requestId: "r" });
  request.end(text("still here"), finish());
  expect((await again).turn.text).toBe("still here");
});

test("each agent answers for itself, with the model and instructions of the user", async () => {
  const say = (name) => scriptedModel(({ prompt }) => `${name}: ${prompt[0].content}`);
  const agents = {
    plain: { model: say("plain"), instructions: "same for all" },
    personal: {
      model: async ({ user }) => say(user.claims.role),
      instructions: async ({ user }) => `for ${user.userId}`,
    },
  };
  const app = await startApp(undefined, { agents });
  const ask = (token, fields) => app.as(token).sendMessage({ text: "hi", wait: true, ...fields });
  expect((await ask("ann", { agent: "plain" })).turn.text).toBe("plain: same for all");
  const { sessionId, turn } = await ask("bob#free", { agent: "personal" });
  expect(turn.text).toBe("free: for bob");
  expect((await ask("bob#paid", { sessionId })).turn.text).toBe("paid: for bob");
  expect(await refusal(ask("ann"))).toMatch(/^InvalidArgument: agent is required/);
  expect(await refusal(ask("bob", { sessionId, agent: "plain" }))).toMatch(/not this session's agent/);
});
