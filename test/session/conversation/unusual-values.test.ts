// Values that break databases, codecs and recursive code, through every way into a session.
import { defineTool, defineWidgetSchema } from "sidecall";
import { RunState } from "sidecall/protocol";
import { implement, ToolError } from "sidecall/server";
import { describe, expect, test } from "vitest";
import { applyEvents } from "../../../sdk/timeline/reducer.js";
import { backendTool, cartRead, refusal, startApp } from "../app.js";
import { call, finish, text } from "../models.js";

const anything = { type: "object", additionalProperties: true };
const board = defineWidgetSchema({ name: "Board", description: "", props: anything, actions: { pick: anything } });
const guarded = defineTool({ name: "guarded", description: "", input: anything });

/** A session in which the test gives each answer of the model, and the code of the backend tool. */
async function startScene(binary) {
  const scene = { replies: [], request: undefined, run: undefined, sessionId: "", app: undefined };
  const model = {
    specificationVersion: "v3",
    provider: "scene",
    modelId: "scene",
    async doStream({ prompt, tools }) {
      scene.request = { prompt, tools };
      return { stream: ReadableStream.from([...(scene.replies.shift() ?? [text("ok")]), finish()]) };
    },
  };
  const backend = implement(backendTool("t", { approval: false, showResult: true }), (_, { widgets }) =>
    scene.run(widgets),
  );
  const app = await startApp(
    { model, tools: [cartRead, guarded, backend], widgets: [board], pageTools: true },
    { binary, limits: { user: { messagesPerMinute: Infinity } } },
  );
  const command = (method, fields) => app.rpc[method]({ sessionId: scene.sessionId, wait: true, ...fields });
  const send = (fields) => command("sendMessage", { text: "go", ...fields });
  const reply = (...parts) => {
    scene.replies = [parts];
    return send({});
  };
  const onCall = async (tool, method, fields) => {
    const [{ callId }] = (await reply(call(tool, "{}"))).turn.pendingCalls;
    return command(method, { callId, ...fields });
  };
  return Object.assign(scene, {
    app,
    send,
    reply,
    onCall,
    answer: (kind, value, more = {}) =>
      onCall("cart_read", "submitToolResult", { outcome: { case: kind, value }, ...more }),
    async declare(declaration) {
      scene.replies = [[call("zoom", "{}")]];
      await send({ manifest: { tools: [{ name: "zoom", declaration }] } });
    },
    backend(run) {
      scene.run = run;
      return reply(call("t", "{}"));
    },
    async act(fields) {
      await reply(call("show_Board", "{}"));
      const widgetId = (await app.session(scene.sessionId)).items.find(({ content }) => content.case === "widget").id;
      return command("sendAction", { widgetId, name: "pick", ...fields });
    },
  });
}

const clientTexts = {
  message: (scene, value) => scene.send({ text: value }),
  result: (scene, value) => scene.answer("text", value),
  error: (scene, value) => scene.answer("errorMessage", value),
  denial: (scene, reason) => scene.answer("denied", true, { reason }),
  decision: (scene, reason) => scene.onCall("guarded", "decideApproval", { approved: false, reason }),
  unavailability: (scene, unavailableReason) =>
    scene.send({ manifest: { tools: [{ name: "cart.read", unavailableReason }] } }),
  description: (scene, description) => scene.declare({ description }),
  title: (scene, title) => scene.declare({ title }),
};

const serverTexts = {
  post: ({ app, sessionId }, text) => app.sidecall.as({ userId: "ann" }).post({ sessionId, text, notice: text }),
  answer: (scene, value) => scene.reply(text(value)),
  reasoning: (scene, delta) => scene.reply({ type: "reasoning-delta", id: "0", delta }, text("So.", "1")),
  "tool name": (scene, value) => scene.reply(call(value, "{}", value)),
  "tool error": (scene, value) => scene.backend(() => Promise.reject(new ToolError(value))),
};

const names = {
  "request id": (scene, requestId) => scene.send({ requestId }),
  "client id": (scene, clientId) => scene.send({ clientId }),
  "session id": (scene, sessionId) => scene.send({ sessionId }),
  "session key": (scene, sessionKey) => scene.send({ sessionId: "", sessionKey }),
  agent: (scene, agent) => scene.send({ sessionId: "", agent }),
  "call id": (scene, callId) => scene.answer("text", "x", { callId }),
  "claim id": (scene, claimId) => scene.answer("text", "x", { claimId }),
  action: (scene, name) => scene.act({ name }),
  manifest: (scene, name) => scene.send({ manifest: { tools: [{ name }], widgets: [name] } }),
  context: (scene, name) => scene.send({ manifest: { context: [{ name, valueJson: "1" }] } }),
  "session title": ({ app, sessionId }, title) => app.rpc.renameSession({ sessionId, title }),
  comment: ({ app, sessionId }, comment) =>
    app.rpc.setFeedback({ sessionId, itemId: 2, feedback: { rating: 1, comment } }),
  "listed agent": ({ app }, agent) => app.rpc.listSessions({ agent }),
  "file id": (scene, id) => scene.send({ attachmentIds: [id] }),
  async "file name"({ app, sessionId, send }, name) {
    const { attachment } = await app.rpc.uploadAttachment({ sessionId, name, data: Buffer.from("a") });
    return send({ attachmentIds: [attachment.id] });
  },
};

const jsonTexts = {
  "posted props": ({ app, sessionId }, propsJson) =>
    app.sidecall.as({ userId: "ann" }).post({ sessionId, widget: { name: "Board", propsJson } }),
  result: (scene, json) => scene.answer("json", json),
  payload: (scene, payloadJson) => scene.act({ payloadJson }),
  schema: (scene, json) => scene.declare({ inputSchemaJson: `{"type":"object","default":${json}}` }),
  input: (scene, json) => scene.reply(call("guarded", json)),
  props: (scene, json) => scene.reply(call("show_Board", json)),
};

const jsonValues = {
  "backend result": (scene, json) => scene.backend(() => JSON.parse(json)),
  "backend props": (scene, json) => scene.backend((widgets) => widgets.show(board, JSON.parse(json))),
  merge: (scene, json) => scene.backend((widgets) => widgets.start(board).merge(JSON.parse(json))),
  append: (scene, json) => scene.backend((widgets) => widgets.start(board).append("rows", [JSON.parse(json)])),
  metadata: (scene, json) => scene.reply({ ...text("ok"), providerMetadata: { scene: JSON.parse(json) } }),
};

/** Every key and string in a value. */
function stringsIn(value) {
  if (typeof value === "string") return [value];
  return Object.entries(Object(value)).flatMap(([key, member]) => [key, ...stringsIn(member)]);
}

/** Reads a session's stream from `cursor` to `end`. */
async function follow(stream, timeline, end) {
  const update = (await stream.next()).value;
  const next = update.snapshot ?? applyEvents(timeline, update.events);
  return update.cursor >= end ? next : follow(stream, next, end);
}

/**
 * Puts a value into a session by each way in turn, and checks that the session lives on: for a live subscriber,
 * for the model, and for a page after a restart. Gives the ways by which one of `forms` came back.
 */
async function waysThatKeep(binary, ways, value, forms = []) {
  const scene = await startScene(binary);
  const { app } = scene;
  const sessions = [];
  for (const [way, put] of Object.entries(ways)) {
    const { sessionId } = await app.ask("hello");
    scene.sessionId = sessionId;
    const live = app.rpc.subscribe({ sessionId })[Symbol.asyncIterator]();
    const before = await follow(live, undefined, 0);
    expect(await refusal(put(scene, value)), way).toMatch(/^(not refused|InvalidArgument|NotFound)/);
    scene.replies = [];
    expect((await scene.send({})).turn, way).toMatchObject({ state: RunState.COMPLETED, text: "ok" });
    const { items, cursor } = await app.session(sessionId);
    expect((await follow(live, before, cursor)).items, way).toEqual(items);
    expect(
      stringsIn(scene.request).filter((each) => !each.isWellFormed()),
      way,
    ).toEqual([]);
    sessions.push({ way, sessionId, items, request: scene.request });
  }
  await app.restart();
  const kept = [];
  for (const { way, sessionId, items, request } of sessions) {
    expect((await app.session(sessionId)).items, way).toEqual(items);
    const shown = await app.overlay({ sessionId }).whenIdle();
    expect(shown, way).toMatchObject({ run: "completed", error: undefined });
    const readBack = [shown.items, request];
    const strings = [JSON.stringify(readBack), ...stringsIn(readBack)];
    if (forms.some((form) => strings.some((each) => each.includes(form)))) kept.push(way);
  }
  expect({}).not.toHaveProperty("polluted");
  return kept;
}

const formsOf = (value) => [value, JSON.stringify(value).slice(1, -1)];
const jsonWays = { ...jsonTexts, ...jsonValues };

describe.each([
  ["binary", true],
  ["JSON", false],
])("over %s", (_, binary) => {
  test("text with a leading BOM and a NUL comes back whole", async () => {
    const [ways, value] = [{ ...clientTexts, ...serverTexts }, "\uFEFFa\0b"];
    expect(await waysThatKeep(binary, ways, value, formsOf(value))).toEqual(Object.keys(ways));
  });

  test("half an emoji in text is replaced, or refused where the codec cannot read it", async () => {
    const kept = await waysThatKeep(binary, { ...clientTexts, ...serverTexts }, "a\ud83db", ["a\uFFFDb"]);
    expect(kept).toEqual(Object.keys(binary ? { ...clientTexts, ...serverTexts } : serverTexts));
  });

  test.each(["\uFEFFa\0b", "a\ud83db", "__proto__"])("%j as a name or an id does no harm", async (value) => {
    await waysThatKeep(binary, names, value);
  });

  test("JSON with a BOM, a NUL and __proto__ in its keys and strings comes back whole", async () => {
    const json = JSON.stringify({ "\uFEFFa\0": "\uFEFFb\0", ["__proto__"]: { polluted: true } });
    expect(await waysThatKeep(binary, jsonWays, json, [json])).toEqual(Object.keys(jsonWays));
  });

  test("half an emoji in JSON is replaced, or stays an escape", async () => {
    const json = JSON.stringify({ "a\ud83d": "b\ude00" });
    const kept = await waysThatKeep(binary, jsonWays, json, [json, '{"a\uFFFD":"b\uFFFD"}']);
    expect(kept).toEqual(Object.keys(jsonWays));
  });

  test("JSON text that starts with a BOM does no harm", async () => {
    await waysThatKeep(binary, jsonTexts, '\uFEFF{"a":1}');
  });

  test("JSON that nests 1,000 deep is refused, unless it is the provider's own and only goes back to it", async () => {
    const json = `${'{"a":'.repeat(1_000)}1${"}".repeat(1_000)}`;
    expect(await waysThatKeep(binary, jsonWays, json, [json])).toEqual(["metadata"]);
  });
});
