import { toJsonString } from "@bufbuild/protobuf";
import { ApprovalPolicy, ExportLineSchema, InspectService, Rating, RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { rowsIn } from "../database.js";
import { backendTool, cartAdd, cartRead, clientOf, gate, list, refusal, skipTime, startApp } from "../session/app.js";
import { call, finish, manualModel, recordingModel, text } from "../session/models.js";

const hour = 3_600_000;
const fine = { model: scriptedModel(["Fine."]) };

async function adminOf(app, tenantId?) {
  const { key, token } = await app.sidecall.keys.create({ kind: "management", tenantId });
  return { ...clientOf(app.url, `Bearer ${token}`, true, InspectService), keyId: key.id };
}

async function all(stream) {
  const messages = [];
  for await (const message of stream) messages.push(message);
  return messages;
}

/** Follows a session. `ended` says how the stream ended. */
function watch(admin, sessionId) {
  const records = [];
  const follow = async () => {
    for await (const message of admin.watchSession({ sessionId })) records.push(...message.records);
  };
  return {
    records,
    text: () => JSON.stringify(records, (_, value) => (typeof value === "bigint" ? 0 : value)),
    ended: refusal(follow()),
  };
}

test("every method needs a management token, and one with a tenant reaches only that tenant", async () => {
  const app = await startApp(fine);
  const { sessionId } = await app.as("ann@a").sendMessage({ text: "a's", wait: true });
  await app.as("ann@b").sendMessage({ text: "b's", wait: true });
  await app.ask("no tenant's");
  const tryAll = (client) =>
    Promise.all(
      InspectService.methods.map(async ({ localName, methodKind }) => {
        const answer = client[localName]({ sessionId, tenantId: "a", stepId: 1 });
        return (await refusal(methodKind === "unary" ? answer : answer[Symbol.asyncIterator]().next())).split(":")[0];
      }),
    );
  const as = (token) => clientOf(app.url, token, true, InspectService);
  const secret = await app.sidecall.keys.create({ kind: "secret", tenantId: "a" });
  expect(new Set(await tryAll(as("ann@a")))).toEqual(new Set(["Unauthenticated"]));
  expect(new Set(await tryAll(as(`Bearer ${secret.token}`)))).toEqual(new Set(["PermissionDenied"]));
  expect(new Set(await tryAll(await adminOf(app, "a")))).toEqual(new Set(["not refused"]));
  const other = await adminOf(app, "b");
  expect(new Set(await tryAll(other))).toEqual(new Set(["NotFound", "PermissionDenied"]));
  expect((await other.findSessions({})).sessions.map(({ summary }) => summary.title)).toEqual(["b's"]);
  const steps = async (admin) => (await admin.getActivity({ periodCount: 1, periodHours: 24 })).periods[0].steps;
  expect([await steps(other), await steps(await adminOf(app))]).toEqual([1, 3]);
});

test("sessions are found by agent, user, state and rating, a page at a time", async () => {
  const waits = { model: scriptedModel([{ call: cartRead }]), tools: [cartRead] };
  const app = await startApp(fine, { agents: { test: fine, waits } });
  const { sessionId } = await app.ask("rated", { agent: "test" });
  await app.rpc.setFeedback({ sessionId, itemId: 2, feedback: { rating: Rating.DOWN } });
  skipTime(1_000);
  await app.as("bob").sendMessage({ text: "waiting", agent: "waits", wait: true });
  const admin = await adminOf(app);
  const titles = async (request) => (await admin.findSessions(request)).sessions.map(({ summary }) => summary.title);
  expect(await titles({})).toEqual(["waiting", "rated"]);
  for (const filter of [{ agent: "waits" }, { userId: "bob" }, { state: RunState.WAITING }, { pageSize: 1 }]) {
    expect(await titles(filter)).toEqual(["waiting"]);
  }
  expect(await titles({ rating: Rating.DOWN })).toEqual(["rated"]);
  expect(await titles({ pageToken: (await admin.findSessions({ pageSize: 1 })).nextPageToken })).toEqual(["rated"]);
  expect(await refusal(titles({ userId: "a\0" }))).toMatch(/^InvalidArgument: user_id/);
});

test("agents are listed with their policies, and what depends on the user only for a session", async () => {
  const refund = implement(backendTool("refund", { approval: () => true }), () => {});
  const personal = { ...fine, tools: ({ user }) => (user.claims?.role ? [refund] : []) };
  const app = await startApp(fine, {
    agents: { plain: { ...fine, tools: [cartRead, cartAdd], widgets: [list] }, personal },
  });
  const admin = await adminOf(app);
  const { agents } = await admin.listAgents({});
  expect(agents).toMatchObject([
    {
      modelId: "scripted",
      tools: [{ name: "cart.add", approval: ApprovalPolicy.NEVER }, { name: "cart.read" }],
      widgets: [{ name: "List", actions: ["pick"] }],
    },
    { name: "personal", tools: [], perUser: ["tools"] },
  ]);
  expect(JSON.parse(agents[0].tools[0].outputSchemaJson).required).toEqual(["count"]);
  const { sessionId } = await app.as("ann#staff").sendMessage({ text: "hi", agent: "personal" });
  expect((await admin.listAgents({ sessionId })).agents).toMatchObject([
    { tools: [{ name: "refund", approval: ApprovalPolicy.BY_RULE }], perUser: [] },
  ]);
});

test("a watcher on another server follows live, masked, until the token is revoked or the session deleted", async () => {
  const model = manualModel();
  const agent = { model, tools: [implement(backendTool("vault", { effect: "sensitive" }), () => "SECRET")] };
  const app = await startApp(agent);
  const other = await startApp(agent, { database: app.database });
  const { sessionId } = await app.ask("open", { wait: false });
  const [first, second] = [await adminOf(other), await adminOf(other)];
  const [revoked, kept] = [watch(first, sessionId), watch(second, sessionId)];
  const request = await model.next();
  request.write(text("Opening"), { type: "tool-input-start", id: "id", toolName: "vault" });
  await expect.poll(kept.text).toContain("vault");
  request.write({ type: "tool-input-delta", id: "id", delta: '{"pin":"SECRET"}' }, text(" now"));
  await expect.poll(kept.text).toContain(" now");
  request.end(call("vault", '{"pin":"SECRET"}'), finish("tool-calls"));
  await expect.poll(() => app.lines(sessionId)).toContain("vault awaiting_approval");
  const { callId } = (await app.session(sessionId)).items.at(-1).content.value;
  await app.rpc.decideApproval({ sessionId, callId, approved: true });
  (await model.next()).end(text("Opened"), finish());
  await expect.poll(() => kept.records.filter(({ step }) => step)).toHaveLength(2);

  expect(kept.records.map(({ cursor }) => cursor)).toEqual(kept.records.map((_, index) => index + 1));
  const lines = (await all(second.exportSession({ sessionId }))).map(({ line }) =>
    toJsonString(ExportLineSchema, line),
  );
  expect(`${lines.join("\n")}\n`).toBe(await app.sidecall.exportSession(sessionId));
  const { messagesJson } = await second.getPrompt({ sessionId, stepId: 2 });
  expect(messagesJson).toContain("(masked)");
  expect(kept.text() + lines + messagesJson).not.toContain("SECRET");

  await app.sidecall.keys.revoke(first.keyId);
  expect(await revoked.ended).toBe("not refused");
  await app.rpc.deleteSession({ sessionId });
  expect(await kept.ended).toMatch(/^NotFound|^not refused/);
  expect(await watch(second, sessionId).ended).toMatch(/^NotFound/);
});

test("each step's prompt is built again as it was, after edits, posts, a summary and compaction", async () => {
  const [began, goOn] = [gate(), gate()];
  const model = recordingModel(async ({ text, step }) => {
    if (text === "slow") {
      began.open();
      await goOn.opened;
    }
    return text === "read" && step === 0 ? [{ reasoning: "Hm." }, { call: cartRead }] : "Fine.";
  });
  let version = 0;
  const app = await startApp({
    model,
    tools: [cartRead, cartAdd],
    instructions: () => `v${version++}`,
    contextTokens: 400,
    helperModel: recordingModel(["Summed up."]),
  });
  const page = (path) => ({
    manifest: {
      tools: [cartRead, { name: "cart.add", unavailableReason: "Closed" }, { name: "other", unavailableReason: "x" }],
      context: [{ name: "path", valueJson: `"${path}"` }],
    },
  });
  const { sessionId } = await app.ask("long ".repeat(220), page("/"));
  const { attachment } = await app.rpc.uploadAttachment({ sessionId, name: "a.txt", data: Buffer.from("In the file") });
  const { turn } = await app.ask("read", { sessionId, attachmentIds: [attachment.id] });
  const outcome = { case: "text", value: "empty" };
  await app.rpc.submitToolResult({
    sessionId,
    callId: turn.pendingCalls[0].callId,
    outcome,
    wait: true,
    ...page("/cart"),
  });
  const slow = app.ask("slow", { sessionId });
  await began.opened;
  await app.rpc.updateManifest({ sessionId, ...page("/later") });
  await app.sidecall.as({ userId: "ann" }).post({ sessionId, text: "Meanwhile", run: true });
  goOn.open();
  await slow;
  await app.ask("edited", { sessionId, replacesItemId: 3 });
  await app.skip(61_000);

  const admin = await adminOf(app);
  expect(model.requests).toHaveLength(6);
  expect(JSON.stringify(model.requests[3].prompt)).toMatch(/^(?!.*long long).*Summed up/);
  for (const [index, { prompt, tools }] of model.requests.entries()) {
    const { messagesJson, toolsJson } = await admin.getPrompt({ sessionId, stepId: index + 1 });
    expect([JSON.parse(messagesJson), JSON.parse(toolsJson)]).toEqual([prompt, tools]);
  }
  expect(await refusal(admin.getPrompt({ sessionId, stepId: 7 }))).toMatch(/^InvalidArgument: step_id 7/);
});

test("tokens, errors and tool latency add up by period, across restarts, and lapse", async () => {
  const model = manualModel();
  const tools = [
    implement(backendTool("slow", { approval: false }), () => skipTime(5_000)),
    implement(backendTool("broken", { approval: false }), () => Promise.reject(new Error())),
  ];
  const app = await startApp({ model, tools });
  const usage = { inputTokens: { total: 100 }, outputTokens: { total: 7 } };
  const turn = async (...parts) => {
    const asked = app.ask("go");
    (await model.next()).end(...parts, { ...finish("tool-calls"), usage });
    (await model.next()).end({ type: "error", error: { statusCode: 401 } });
    await asked;
  };
  skipTime(hour - (Date.now() % hour));
  await turn(call("slow", "{}"));
  await app.restart();
  skipTime(2 * hour);
  await turn(call("broken", "{}"), call("made_up", "{}", "b"));
  await turn(call("broken", "{}"));

  const admin = await adminOf(app);
  const { periods } = await admin.getActivity({ periodCount: 3 });
  expect(periods).toMatchObject([
    { steps: 1, inputTokens: 100, outputTokens: 7, failedRuns: 1, tools: [{ name: "slow", timedCalls: 1 }] },
    { steps: 0, tools: [] },
    {
      inputTokens: 200,
      failedRuns: 2,
      tools: [
        { name: "", calls: 1, failedCalls: 1, timedCalls: 0 },
        { name: "broken", calls: 2, failedCalls: 2, timedCalls: 2 },
      ],
    },
  ]);
  expect(periods[0].tools[0].maxMs).toBeGreaterThanOrEqual(5_000);
  const sum = async (request) => (await admin.getActivity({ periodCount: 1, periodHours: 3, ...request })).periods[0];
  expect([(await sum({})).inputTokens, (await sum({ agent: "other" })).inputTokens]).toEqual([300, 0]);
  expect(await refusal(sum({ periodCount: 1_000 }))).toMatch(/^InvalidArgument: period_hours/);
  await app.skip(91 * 24 * hour);
  expect(await rowsIn(app.database, "tallies")).toEqual([]);
});
