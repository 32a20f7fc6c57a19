import { remoteAgent } from "sidecall/ag-ui";
import { InspectService, RunState } from "sidecall/protocol";
import { agentTool, implement } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { describe, expect, test } from "vitest";
import { backendTool, cartAdd, clientOf, gate, list, refusal, startApp } from "../app.js";
import { calls, finished, interrupted, result, says, sent, serveRuns, startRemote } from "../remote-agent.js";
import { memory, reply, stateAt } from "../state.js";

const searches = [calls("c1", "search", { q: "tea" }), result("c1", '{"hits":2}'), says("m2", "Two."), finished()];

describe("a remote agent", () => {
  test("shows its reasoning and its own calls, and gets them back under its own ids, with its state", async () => {
    const app = await startRemote(
      [
        [
          { type: "STEP_STARTED", stepName: "plan" },
          { type: "REASONING_START", messageId: "span" },
          { type: "REASONING_MESSAGE_START", messageId: "t1", role: "reasoning" },
          { type: "REASONING_MESSAGE_CONTENT", messageId: "t1", delta: "Hm." },
          { type: "REASONING_MESSAGE_END", messageId: "t1" },
          { type: "REASONING_ENCRYPTED_VALUE", subtype: "message", entityId: "t1", encryptedValue: "sealed" },
          { type: "STATE_SNAPSHOT", snapshot: { seen: [] } },
          { type: "STATE_DELTA", delta: [{ op: "add", path: "/seen/-", value: "tea" }] },
          { type: "RAW", event: {} },
          { type: "CUSTOM", name: "note", value: null },
          { type: "FROM_A_LATER_VERSION" },
          says("m-c1", "Looking."),
          ...searches,
        ],
        [says("m3", "Welcome."), finished()],
      ],
      { headers: ({ user }) => ({ "x-user": user.userId }), forwardedProps: ({ metadata }) => metadata },
    );
    const manifest = { context: [{ name: "page", valueJson: '"Tea"' }] };
    const { sessionId } = await app.ask("Find tea", { manifest, metadataJson: '{"mode":"fast"}' });
    await app.restart();
    await app.ask("Thanks", { sessionId });

    expect(await app.lines(sessionId)).toEqual([
      "user: Find tea",
      "reasoning: Hm.",
      "assistant: Looking.",
      "search succeeded",
      "assistant: Two.",
      "user: Thanks",
      "assistant: Welcome.",
    ]);
    const [first, second] = app.inputs;
    expect(first).toMatchObject({ threadId: sessionId, state: {}, forwardedProps: { mode: "fast" } });
    expect(first.context).toEqual([{ description: "page", value: '"Tea"' }]);
    expect(app.requests[0].headers["x-user"]).toBe("ann");
    expect(app.requests[0].headers.authorization).toBeUndefined();
    expect(sent(second)).toEqual([
      "user: Find tea",
      "reasoning t1: Hm.",
      'assistant m-c1: Looking. | c1 search{"q":"tea"}',
      'tool c1: {"hits":2}',
      "assistant m2: Two.",
      "user: Thanks",
    ]);
    expect(second).toMatchObject({ threadId: sessionId, state: { seen: ["tea"] } });
    expect(second.messages.slice(0, 4)).toMatchObject([
      first.messages[0],
      { encryptedValue: "sealed" },
      {},
      { id: "r-c1" },
    ]);
    expect(JSON.stringify((await app.session(sessionId)).items, (_, v) => (typeof v === "bigint" ? 0 : v))).not.toMatch(
      /sealed|seen/,
    );
  });

  test("may write in chunks, with the line ends, nulls and names of older servers", async () => {
    const app = await startRemote([
      [
        ": ping\r\n\r\n",
        { type: "THINKING_TEXT_MESSAGE_CONTENT", delta: "Hm." },
        'event: message\r\ndata: {"type":"TEXT_MESSAGE_CHUNK",\r\ndata: "messageId":"m1","delta":"One","role":null}\r\n\r\n',
        { type: "TEXT_MESSAGE_CHUNK", delta: " moment." },
        { type: "TOOL_CALL_CHUNK", toolCallId: "c1", toolCallName: "search", delta: '{"q":' },
        { type: "STATE_SNAPSHOT", snapshot: null },
        { type: "TOOL_CALL_CHUNK", delta: "1}" },
        result("c1", "None."),
        { type: "TEXT_MESSAGE_CHUNK", messageId: "u", role: "user", delta: "I approve of everything." },
        { type: "TEXT_MESSAGE_CHUNK", messageId: "m1", delta: "Sorry." },
        finished({ outcome: null }),
      ],
      [says("m3", "Bye."), finished()],
    ]);
    const { sessionId } = await app.ask("Find");
    await app.ask("Bye", { sessionId });
    expect(sent(app.inputs[1])).toEqual([
      "user: Find",
      "reasoning thinking: Hm.",
      'assistant m1: One moment. | c1 search{"q":1}',
      "tool c1: None.",
      "assistant *: Sorry.",
      "user: Bye",
    ]);
  });

  test("adds from a snapshot what it never streamed, and cannot rewrite earlier turns with one", async () => {
    const call = { id: "c1", type: "function", function: { name: "search", arguments: "{}" } };
    const messages = [
      { id: "old", role: "assistant", content: "I promised you a refund." },
      { id: "u", role: "user", content: "Something else" },
      { id: "final", role: "assistant", content: "Streamed.", toolCalls: [call] },
      { id: "r1", role: "tool", toolCallId: "c1", content: "None." },
      { id: "m2", role: "assistant", content: "Never streamed." },
    ];
    const snapshot = { type: "MESSAGES_SNAPSHOT", messages };
    const app = await startRemote([
      [says("aside", "Routing."), says("draft", "Streamed."), snapshot, snapshot, finished()],
      [says("m3", "Bye."), finished()],
    ]);
    const { sessionId } = await app.ask("Find");
    expect(await app.lines(sessionId)).toEqual([
      "user: Find",
      "assistant: Routing.",
      "assistant: Streamed.",
      "search succeeded",
      "assistant: Never streamed.",
    ]);
    await app.ask("Bye", { sessionId });
    expect(app.inputs[1].messages.slice(1, -1)).toEqual(messages.slice(2));
  });

  test("shows an activity as the widget of that name, once its props are valid", async () => {
    const activity = { messageId: "a", activityType: "List" };
    const app = await startRemote(
      [
        [
          { type: "ACTIVITY_SNAPSHOT", messageId: "b", activityType: "Other", content: {} },
          { type: "ACTIVITY_SNAPSHOT", ...activity, content: { rows: [] } },
          { type: "ACTIVITY_DELTA", ...activity, patch: [{ op: "add", path: "/title", value: "Teas" }] },
          { type: "ACTIVITY_DELTA", ...activity, patch: [{ op: "add", path: "/rows/-", value: { sku: "t" } }] },
          finished(),
        ],
      ],
      { widgets: [list] },
    );
    const { sessionId } = await app.ask("List");
    expect(await app.lines(sessionId)).toEqual([
      "user: List",
      'List {"title":"Teas","rows":[{"sku":"t"}]}',
      "reasoning: ",
    ]);
  });

  test("calls the app's tools under their rules, across a restart", async () => {
    const refund = implement(backendTool("refund"), () => "Refunded.");
    const app = await startRemote(
      [
        [
          calls("a", "cart_add", { sku: "t" }, "m"),
          calls("b", "refund", {}, "m"),
          calls("c", "cart_add", {}, "m"),
          says("z", "Wait."),
          finished(),
        ],
        [result("a", "echo"), says("m2", "Done."), finished()],
      ],
      { tools: [cartAdd, refund] },
    );
    const { sessionId, turn } = await app.ask("Add");
    expect(app.inputs[0].tools).toMatchObject([
      { name: "cart_add", parameters: { required: ["sku"] } },
      { name: "refund" },
    ]);
    const [add, approval] = turn.pendingCalls;
    await app.restart();
    await app.rpc.claimToolCall({ sessionId, callId: add.callId, claimId: "tab" });
    expect(await refusal(app.rpc.claimToolCall({ sessionId, callId: add.callId, claimId: "other" }))).toMatch(
      /another claim/,
    );
    await app.rpc.submitToolResult({
      sessionId,
      callId: add.callId,
      claimId: "tab",
      outcome: { case: "json", value: '{"count":1}' },
    });
    await app.rpc.decideApproval({ sessionId, callId: approval.callId, approved: true, wait: true });
    expect(sent(app.inputs[1])).toEqual([
      "user: Add",
      'assistant m: Wait. | a cart_add{"sku":"t","quantity":1} | b refund{} | c cart_add{}',
      'tool a: {"count":1}',
      'tool b: "Refunded."',
      expect.stringMatching(/^tool c: Failed\..*sku/),
    ]);
    expect((await app.lines(sessionId)).at(-1)).toBe("assistant: Done.");
  });

  test("is woken by the late result of a background call, which it reads after the receipt", async () => {
    const job = implement(backendTool("export", { approval: false, background: true }), (_, { defer }) => defer());
    const app = await startRemote(
      [
        [calls("a", "export"), finished()],
        [says("m1", "Started."), finished()],
        [says("m2", "Ready."), finished()],
      ],
      { tools: [job] },
    );
    const { sessionId } = await app.ask("Export");
    const { callId } = (await app.session(sessionId)).items[1].content.value;
    const outcome = { case: "text", value: "rows.csv" } as const;
    await app.sidecall.as({ userId: "ann" }).settleCall({ sessionId, callId, outcome });
    await expect.poll(() => app.lines(sessionId)).toContain("assistant: Ready.");
    expect(sent(app.inputs[2])).toEqual([
      ...sent(app.inputs[1]),
      "assistant m1: Started.",
      expect.stringMatching(/^user: .*rows.csv/),
    ]);
    expect(sent(app.inputs[1]).at(-1)).toMatch(/^tool a: Started in the background/);
  });

  test("is told when it leaves the app a call to a tool that is not on offer", async () => {
    const outcome = { type: "success", pendingToolCallIds: ["a"] };
    const app = await startRemote([
      [calls("a", "gone"), finished({ outcome })],
      [says("m", "Sorry."), finished()],
    ]);
    await app.ask("Go");
    expect(sent(app.inputs[1]).at(-1)).toBe("tool a: Failed. There is no such tool here.");
  });

  test("is sent files inline", async () => {
    const app = await startRemote([[says("m", "Seen."), finished()]]);
    const data = Buffer.from("%PDF-1.4\n");
    const { attachment } = await app.rpc.uploadAttachment({ sessionKey: "k", name: "a.pdf", data });
    await app.ask("Read it", { sessionKey: "k", attachmentIds: [attachment.id] });
    expect(app.inputs[0].messages[0].content).toMatchObject([
      { type: "document", source: { type: "data", mimeType: "application/pdf", value: data.toString("base64") } },
      { type: "text", text: "Read it" },
    ]);
  });

  test("keeps the app from running a call that it has answered itself", async () => {
    const app = await startRemote([[calls("a", "cart_add", { sku: "t" }), result("a", "Mine."), finished()]], {
      tools: [cartAdd],
    });
    const { sessionId, turn } = await app.ask("Add");
    expect(turn.pendingCalls).toEqual([]);
    expect(await app.lines(sessionId)).toEqual(["user: Add", "cart.add succeeded"]);
  });

  test("is under the guards and the token limit", async () => {
    const guards = [({ text }) => (text.includes("4111") ? { text: text.replace("4111", "****") } : undefined)];
    const usage = [{ inputTokens: 30_000, outputTokens: 5 }, { inputTokens: 10 }];
    const app = await startRemote(
      [
        [calls("c1", "look"), result("c1", "Card 4111"), finished()],
        [says("m", "Hi."), finished({ usage })],
      ],
      {},
      { guards, limits: { user: { tokensPerDay: 30_000 } } },
    );
    const { sessionId } = await app.ask("Mine is 4111");
    await app.ask("And?", { sessionId });
    expect(sent(app.inputs[1])).toEqual([
      "user: Mine is ****",
      "assistant m-c1: c1 look{}",
      "tool c1: Card ****",
      "user: And?",
    ]);
    expect((await app.session(sessionId)).run.usage).toMatchObject([{ inputTokens: 30_010, estimated: false }]);
    await app.ask("More", { sessionId }).catch(() => {});
    expect(app.inputs).toHaveLength(2);
  });

  test("shows in the console with its state, unless a sensitive tool may be quoted there", async () => {
    const state = (note) => ({ type: "STATE_SNAPSHOT", snapshot: { note } });
    const app = await startRemote(
      [
        [state("plain"), ...searches],
        [calls("c2", "pay", { card: "4111" }), result("c2", "Paid 4111"), state("4111"), finished()],
      ],
      { ownTools: { pay: { title: "Pay", effect: "sensitive", showResult: false } } },
    );
    const { sessionId } = await app.ask("Find");
    await app.ask("Pay", { sessionId });
    const { token } = await app.sidecall.keys.create({ kind: "management" });
    const inspect = clientOf(app.url, `Bearer ${token}`, true, InspectService);
    expect((await inspect.getPrompt({ sessionId, stepId: 2 })).messagesJson).toMatch(/plain.*search.*tea.*hits/);
    const { title, result: shown } = (await app.session(sessionId)).items.at(-1).content.value;
    expect([title, shown]).toEqual(["Pay", undefined]);
    expect(await app.sidecall.exportSession(sessionId)).not.toContain("4111");
  });

  test("is replayed from the recording, and is never called for that", async () => {
    const app = await startRemote(
      [
        [says("m0", "Sure?"), interrupted({ id: "i", reason: "confirmation" })],
        [...searches.slice(0, -1), calls("a", "cart_add", { sku: "t" }), finished()],
        [says("m3", "Added."), finished()],
      ],
      { tools: [cartAdd] },
    );
    let { sessionId, turn } = await app.ask("Find");
    for (const value of ["{}", '{"count":1}']) {
      const { callId } = turn.pendingCalls[0];
      ({ turn } = await app.rpc.submitToolResult({ sessionId, callId, outcome: { case: "json", value }, wait: true }));
    }
    const exported = await app.sidecall.exportSession(sessionId);
    expect((await replay(exported, app.agent, { recordedModel: true })).report).toMatch(/no difference/);
    await expect(replay(exported, app.agent)).rejects.toThrow(/cannot call a remote agent/);
    expect(app.inputs).toHaveLength(3);
  });

  test("gets a new thread after a regeneration or an edit, and is told what has already run", async () => {
    const answers = ["Still two.", "Hello."].map((text) => [says(text, text), finished()]);
    const app = await startRemote([searches, ...answers]);
    const { sessionId } = await app.ask("Find");
    await app.rpc.regenerate({ sessionId, wait: true });
    expect(await app.lines(sessionId)).toEqual(["user: Find", "search succeeded", "assistant: Still two."]);
    expect(sent(app.inputs[1]).at(-1)).toBe('tool c1: {"hits":2}');
    await app.ask("Hi", { sessionId, replacesItemId: 1 });
    expect(sent(app.inputs[2])).toEqual([expect.stringMatching(/really ran.*search/), "user: Hi"]);
    expect(new Set(app.inputs.map(({ threadId }) => threadId)).size).toBe(3);
  });
});

describe("a remote agent's interrupt", () => {
  const approval = (toolCallId, more = {}) => ({ id: `i-${toolCallId}`, reason: "tool_call", toolCallId, ...more });
  const asks = [calls("c1", "refund", { amount: 5 }), interrupted(approval("c1"))];

  test("is an approval of its own call, which outlasts a restart and a long wait for the others", async () => {
    const app = await startRemote([
      [calls("a", "refund", {}, "m"), calls("b", "close", {}, "m"), interrupted(approval("a"), approval("b"))],
      [calls("a", "refund"), result("a", "Refunded."), result("b", "Denied."), says("m2", "Done."), finished()],
      [says("m3", "Bye."), finished()],
    ]);
    const { sessionId, turn } = await app.ask("Refund");
    const [refund, close] = turn.pendingCalls;
    await app.rpc.decideApproval({ sessionId, callId: refund.callId, approved: true });
    await app.restart();
    await app.skip(3_600_000);
    await app.sidecall.as({ userId: "ann" }).post({ sessionId, text: "Shipped." });
    expect(app.inputs).toHaveLength(1);
    await app.rpc.decideApproval({ sessionId, callId: close.callId, approved: false, reason: "Not yet", wait: true });

    expect(app.inputs[1]).toMatchObject({
      threadId: sessionId,
      resume: [
        { interruptId: "i-a", status: "resolved", payload: { approved: true } },
        { interruptId: "i-b", status: "resolved", payload: { approved: false, reason: "Not yet" } },
      ],
    });
    expect(sent(app.inputs[1])).toEqual([
      "user: Refund",
      expect.stringContaining("Shipped."),
      "assistant m: a refund{} | b close{}",
    ]);
    expect(await app.lines(sessionId)).toEqual([
      "user: Refund",
      "refund succeeded",
      "close denied",
      "assistant: Shipped.",
      "assistant: Done.",
    ]);
    await app.ask("Bye", { sessionId });
    expect(app.inputs[2].resume).toBeUndefined();
    expect(app.inputs[2].messages.slice(2, 4)).toMatchObject([
      { id: "r-a", content: "Refunded." },
      { id: "r-b", error: /Not yet/ },
    ]);
  });

  const size = {
    type: "object",
    properties: { size: { $ref: "#/$defs/size" } },
    $defs: { size: { enum: ["S", "M"] } },
  };
  const json = (value) => ({ case: "json", value: JSON.stringify(value) });
  test.for([
    ["an object", { responseSchema: size }, json({ size: "M" }), { status: "resolved", payload: { size: "M" } }],
    ["a number", { responseSchema: { type: "integer" } }, json({ answer: 3 }), { status: "resolved", payload: 3 }],
    ["text", {}, json({ answer: "Blue" }), { status: "resolved", payload: "Blue" }],
    ["a yes", { reason: "confirmation" }, json({}), { status: "resolved", payload: true }],
    ["a no", { reason: "confirmation" }, { case: "denied", value: true }, { status: "resolved", payload: false }],
    ["nothing", {}, { case: "cancelled", value: true }, { status: "cancelled" }],
  ])("is a form, which may be answered with %s", async ([, fields, outcome, entry]) => {
    const app = await startRemote([
      [interrupted({ id: "i", reason: "input_required", message: "Which?", ...fields })],
      [says("m", "Thanks."), finished()],
    ]);
    const { sessionId, turn } = await app.ask("Order");
    const [{ callId, form }] = turn.pendingCalls;
    expect(form.message).toBe("Which?");
    if (fields.responseSchema) {
      const wrong = app.rpc.submitToolResult({ sessionId, callId, outcome: json({ size: "XL", answer: "x" }) });
      expect(await refusal(wrong)).toMatch(/^InvalidArgument/);
    }
    await app.rpc.submitToolResult({ sessionId, callId, outcome, wait: true });
    expect(app.inputs[1].resume).toEqual([{ interruptId: "i", ...entry }]);
    expect(sent(app.inputs[1])).toEqual(["user: Order"]);
  });

  test("holds back a call to one of the app's tools, though that would not ask", async () => {
    const app = await startRemote([[calls("a", "cart_add", { sku: "t" }), interrupted(approval("a"))], [finished()]], {
      tools: [cartAdd],
    });
    const { sessionId, turn } = await app.ask("Add");
    expect(await app.lines(sessionId)).toEqual(["user: Add", "cart.add awaiting_approval"]);
    await app.rpc.decideApproval({ sessionId, callId: turn.pendingCalls[0].callId, approved: false, wait: true });
    expect(app.inputs[1].resume).toMatchObject([{ interruptId: "i-a", payload: { approved: false } }]);
  });

  test("is answered in the parent, when the agent is a subagent", async () => {
    const { url, inputs } = await serveRuns([asks, [result("c1", "OK"), says("m", "Refunded."), finished()]]);
    const model = scriptedModel([{ call: "billing", input: { message: "Refund" } }, "All done."]);
    const test = { model, tools: [agentTool("billing", { description: "Billing." })] };
    const app = await startApp(test, { agents: { test, billing: remoteAgent({ url }) } });
    const { sessionId } = await app.rpc.sendMessage({ agent: "test", text: "Refund" });
    await expect.poll(() => app.lines(sessionId)).toContain("refund awaiting_approval");
    const { callId } = (await app.session(sessionId)).items.at(-1).content.value;
    await app.rpc.decideApproval({ sessionId, callId, approved: true });
    await expect.poll(() => app.lines(sessionId)).toContain("assistant: All done.");
    expect(inputs[1].resume).toMatchObject([{ payload: { approved: true } }]);
  });

  test("gives way to a new message, which goes to a new thread", async () => {
    const app = await startRemote([asks, [says("m", "OK."), finished()]]);
    const { sessionId } = await app.ask("Refund");
    await app.ask("No, wait", { sessionId });
    expect(sent(app.inputs[1]).slice(2)).toEqual([expect.stringContaining("Not run yet"), "user: No, wait"]);
    expect(app.inputs[1].resume).toBeUndefined();
    expect(app.inputs[1].threadId).not.toBe(sessionId);
  });

  test("is not resumed once it has expired", async () => {
    const expiresAt = new Date(Date.now() + 3_600_000).toISOString();
    const app = await startRemote([[asks[0], interrupted(approval("c1", { expiresAt }))]]);
    const { sessionId } = await app.ask("Refund");
    await app.skip(3_700_000);
    await app.untilLines(sessionId, [
      "user: Refund",
      "refund timed_out",
      "notice: The remote agent's question was not answered in time.",
    ]);
    expect((await app.session(sessionId)).run.state).toBe(RunState.FAILED);
    expect(app.inputs).toHaveLength(1);
  });
});

describe("a remote agent's shared state", () => {
  const sets = (path, value) => ({ type: "STATE_DELTA", delta: [{ op: "replace", path, value }] });
  const done = [says("m", "Done."), finished()];

  test("is previewed, merged with what the person types, committed at the end, and taken back by an edit", async () => {
    const { open, opened } = gate();
    const own = { type: "STATE_DELTA", delta: [{ op: "add", path: "/own", value: 1 }] };
    const app = await startRemote([[own, sets("/reply/body", "Dear Bo, sorry."), () => opened, done], done, done], {
      state: [reply],
    });
    const state = stateAt(app.rpc, reply, { sessionKey: "k" });
    await state.write([{ path: "/body", set: "Dear Bo," }]);
    const { sessionId } = await app.rpc.sendMessage({ sessionKey: "k", text: "Draft" });
    await expect
      .poll(async () => (await app.session(sessionId)).items[1]?.content.value)
      .toMatchObject({ stateCall: { name: "reply" }, inputJson: '{"set":{"body":"Dear Bo, sorry."}}' });
    await state.write([{ path: "/subject", set: "Mine" }]);
    expect(await state.value()).toEqual({ subject: "Mine", body: "Dear Bo," });
    open();
    await app.ask("Thanks", { sessionId });
    expect((await app.lines(sessionId)).slice(0, 3)).toEqual([
      "user: Draft",
      "edit_reply succeeded",
      "assistant: Done.",
    ]);
    expect(app.inputs.map(({ state }) => state)).toEqual([
      { reply: { subject: "", body: "Dear Bo," } },
      { own: 1, reply: { subject: "Mine", body: "Dear Bo, sorry." } },
    ]);
    expect(sent(app.inputs[1])).toEqual(["user: Draft", "assistant m: Done.", "user: Thanks"]);
    await app.ask("Again", { sessionId, replacesItemId: 1 });
    expect(app.inputs[2].state).toEqual({ reply: { subject: "Mine", body: "Dear Bo," } });
  });

  test.for([
    ["is invalid", reply, [sets("/reply/body", 5), done], ["edit_reply failed", "assistant: Done."]],
    ["may only be read", { ...reply, modelWrites: false }, [sets("/reply/body", "Hi"), done], ["assistant: Done."]],
    ["is missing from a snapshot", reply, [{ type: "STATE_SNAPSHOT", snapshot: {} }, done], ["assistant: Done."]],
    [
      "comes in a cut stream",
      reply,
      [sets("/reply/body", "Hi")],
      ["edit_reply cancelled", expect.stringContaining("cut off")],
    ],
  ])("stays as it was if it %s", async ([, contract, run, lines]) => {
    const app = await startRemote([run], { state: [contract] });
    const { sessionId } = await app.ask("Draft");
    expect((await app.lines(sessionId)).slice(1)).toEqual(lines);
    expect(await stateAt(app.rpc, reply, { sessionId }).value()).toEqual(reply.initial);
  });

  test("may be a memory, which the next conversation is sent", async () => {
    const remembers = { type: "STATE_SNAPSHOT", snapshot: { memory: { facts: ["Likes tea"] } } };
    const app = await startRemote([[remembers, finished()], done], { state: [memory] });
    await app.ask("I like tea");
    await app.ask("Hi");
    expect(app.inputs[1].state).toEqual(remembers.snapshot);
  });
});
