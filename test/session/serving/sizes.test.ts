// No response passes what a gRPC client takes by default, and nothing is lost on the way.
import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http2";
import { create, fromBinary, toBinary } from "@bufbuild/protobuf";
import { Client, credentials, Metadata } from "@grpc/grpc-js";
import { InspectService, ItemState, RunState, SessionService } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { z } from "zod";
import { applyEvents } from "../../../sdk/timeline/reducer.js";
import { backendTool, cartRead, list, refusal, startApp } from "../app.js";
import { call, finish, manualModel, resultsIn, text } from "../models.js";

vi.setConfig({ testTimeout: 90_000 });

/** 6 MB in UTF-8, with characters of two halves at every place where it might be cut. */
const huge = `x${"😀".repeat(1_500_000)}`;
const long = (index) => `${index} `.padEnd(128 * 1024, "x");
/** Each takes six bytes in JSON. */
const wide = "x".padEnd(128 * 1024, "\u0001");

/** The gRPC project's own client, on its default limits. */
async function grpcClient(app, service = SessionService, token = "ann") {
  const server = createServer((request, response) => app.sidecall.node(request, response));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const client = new Client(`127.0.0.1:${server.address().port}`, credentials.createInsecure(), {
    "grpc.enable_http_proxy": 0,
  });
  onTestFinished(() => void (client.close() ?? server.close()));
  const metadata = new Metadata();
  metadata.set("authorization", token);
  const bind =
    ({ name, input, output, methodKind }) =>
    (request) => {
      const encode = (init) => Buffer.from(toBinary(input, create(input, init)));
      const args = [`/${service.typeName}/${name}`, encode, (bytes) => fromBinary(output, bytes), request, metadata];
      if (methodKind !== "unary") return client.makeServerStreamRequest(...args).on("error", () => {});
      return new Promise((resolve, reject) => {
        client.makeUnaryRequest(...args, (error, response) => (error ? reject(error) : resolve(response)));
      });
    };
  return Object.fromEntries(service.methods.map((method) => [method.localName, bind(method)]));
}

async function adminClient(app) {
  const { token } = await app.sidecall.keys.create({ kind: "management" });
  return grpcClient(app, InspectService, `Bearer ${token}`);
}

/** Folds as the first clients did, which know nothing of parts and drop an update that does not move their cursor. */
async function fold(stream, isDone = (_timeline, update) => update.caughtUp) {
  let [timeline, cursor] = [{ items: [] }, 0];
  const updates = [];
  for await (const update of stream) {
    updates.push(update);
    if (!update.snapshot && update.cursor <= cursor) continue;
    [timeline, cursor] = [applyEvents(update.snapshot ?? timeline, update.events), update.cursor];
    if (isDone(timeline, update)) break;
  }
  stream.cancel();
  return { ...timeline, updates };
}

const hasEnded = ({ run }) => run.state === RunState.COMPLETED;
const valuesOf = ({ items }) => items.map(({ content }) => content.value);

async function withHugeAnswer() {
  const model = manualModel();
  const app = await startApp({ model });
  const rpc = await grpcClient(app);
  const { sessionId } = await rpc.sendMessage({ text: "go", requestId: "go" });
  const request = await model.next();
  const answer = () => {
    request.end(text(huge), finish());
    return rpc.sendMessage({ text: "go", requestId: "go", wait: true });
  };
  return { app, rpc, sessionId, answer };
}

async function sendAll(app, texts) {
  for (const text of texts) await app.ask(text, { sessionKey: "key" });
  return (await app.rpc.getSession({ sessionKey: "key" })).session.id;
}

test.for([false, true])(
  "a huge answer reaches a stream whole, live and later (whole items: %s)",
  async (wholeItems) => {
    const { rpc, sessionId, answer } = await withHugeAnswer();
    const stream = rpc.subscribe({ sessionId, wholeItems });
    await once(stream, "readable");
    const [live] = await Promise.all([fold(stream, hasEnded), answer()]);
    for (const timeline of [live, await fold(rpc.subscribe({ sessionId, wholeItems }), hasEnded)]) {
      expect(valuesOf(timeline).at(-1).text === huge).toBe(true);
      expect(timeline.items.at(-1)).toMatchObject({ state: ItemState.COMPLETE, abridged: false });
    }
  },
);

test("the browser's client shows a huge answer whole", async () => {
  const { app, sessionId, answer } = await withHugeAnswer();
  await answer();
  const overlay = app.overlay({ sessionId });
  await expect.poll(async () => (await overlay.whenIdle()).items.at(-1)?.text?.length).toBe(huge.length);
});

test("it also reads a huge item of an older page whole", async () => {
  const { app, sessionId, answer } = await withHugeAnswer();
  await answer();
  const backend = app.sidecall.as({ userId: "ann" });
  for (let count = 0; count < 50; count++) await backend.post({ sessionId, text: "Later." });
  const overlay = app.overlay({ sessionId });
  overlay.connect();
  await expect.poll(() => overlay.getStore().getState().items.length).toBe(50);
  await overlay.loadOlder();
  await expect.poll(() => overlay.getStore().getState().items[0].text === huge).toBe(true);
});

test("a reader who is cut off between the parts of a snapshot starts again, with a mark or without", async () => {
  const { rpc, sessionId, answer } = await withHugeAnswer();
  await answer();
  const { updates } = await fold(rpc.subscribe({ sessionId }));
  expect(updates.length).toBeGreaterThan(2);
  for (const { cursor, mark } of updates.slice(0, -1)) {
    for (const position of [{ cursor, mark }, { cursor }]) {
      expect((await rpc.poll({ sessionId, ...position })).update.snapshot?.id).toBe(sessionId);
    }
  }
});

test("a response that cannot go on abridges a huge item, and GetItem gives the rest", async () => {
  const { rpc, sessionId, answer } = await withHugeAnswer();
  const { turn } = await answer();
  expect([turn.abridged, turn.text.length > 1e6, huge.endsWith(turn.text)]).toEqual([true, true, true]);
  const pages = [
    (await rpc.getSession({ sessionId })).session,
    (await rpc.poll({ sessionId })).update.snapshot,
    await rpc.listItems({ sessionId }),
  ];
  for (const { items } of pages) expect(items.at(-1)).toMatchObject({ abridged: true, state: ItemState.INTERRUPTED });
  let [whole, offset] = ["", 0];
  do {
    const { item, nextOffset } = await rpc.getItem({ sessionId, itemId: 2, offset });
    [whole, offset] = [whole + item.content.value.text, nextOffset];
  } while (offset > 0);
  expect(whole === huge).toBe(true);
});

test("a huge widget arrives whole", async () => {
  const title = huge.slice(0, 2_000_001);
  const show = implement(backendTool("show", { approval: false }), async (_, { widgets }) => {
    for (const part of [title, title]) widgets.start(list, { title: part });
  });
  const app = await startApp({ model: scriptedModel([{ call: "show" }, "Done."]), tools: [show], widgets: [list] });
  const rpc = await grpcClient(app);
  const { sessionId } = await app.ask("go");
  const widget = valuesOf(await fold(rpc.subscribe({ sessionId }))).findLast(({ propsJson }) => propsJson);
  expect(JSON.parse(widget.propsJson).title === title).toBe(true);
});

test("long messages come in short pages that miss none, and a reader far behind gets a snapshot", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]), contextTokens: 1 });
  const texts = Array.from({ length: 40 }, (_, index) => long(index));
  const sessionId = await sendAll(app, texts);
  const rpc = await grpcClient(app);
  let { items, olderPageToken: pageToken } = (await rpc.poll({ sessionId, cursor: 1 })).update.snapshot;
  while (pageToken) {
    const page = await rpc.listItems({ sessionId, pageToken, pageSize: 200 });
    [items, pageToken] = [[...page.items, ...items], page.olderPageToken];
  }
  const start = (text) => text.slice(0, 2);
  expect(valuesOf({ items }).map(({ text }) => start(text))).toEqual(texts.flatMap((text) => [start(text), "ok"]));
});

test("a full queue fits in JSON too, and a stream still gives all of it", async () => {
  const app = await startApp({ model: manualModel() });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  for (let count = 0; count < 20; count++) await app.rpc.sendMessage({ sessionId, text: wide });
  for (const method of ["GetSession", "Poll"]) {
    const response = await fetch(`${app.url}/sidecall.v1.SessionService/${method}`, {
      method: "POST",
      headers: { authorization: "ann", "content-type": "application/json" },
      body: JSON.stringify({ sessionId }),
    });
    expect([response.status, (await response.arrayBuffer()).byteLength < 4 * 2 ** 20]).toEqual([200, true]);
  }
  const timeline = await fold((await grpcClient(app)).subscribe({ sessionId }));
  expect(valuesOf(timeline).filter(({ text }) => text === wide)).toHaveLength(20);
});

test("a call whose input would not fit in one message is refused", async () => {
  const model = manualModel();
  const app = await startApp({ model, tools: [{ ...cartRead, input: z.object({ a: z.string() }) }] });
  await app.rpc.sendMessage({ text: "go" });
  (await model.next()).end(call("cart_read", JSON.stringify({ a: "x".repeat(2 ** 20) })), finish());
  expect(resultsIn(await model.next())[0]).toMatch(/over the limit of 1048576/);
});

test("the admin services give a huge session whole", async () => {
  const { app, sessionId, answer } = await withHugeAnswer();
  await answer();
  // Merges the deltas into one record.
  await app.skip(120_000);
  await app.sidecall.sweep();
  const admin = await adminClient(app);
  const [watched, exported] = [[], []];
  const watching = admin.watchSession({ sessionId });
  for await (const { records, caughtUp } of watching) if (watched.push(...records) && caughtUp) break;
  watching.cancel();
  for await (const { line } of admin.exportSession({ sessionId })) {
    if (line.kind.case === "record") exported.push(line.kind.value);
  }
  for (const records of [watched, exported]) {
    const events = records.flatMap((record) => record.events);
    expect(valuesOf(applyEvents({ items: [] }, events))[1].text === huge).toBe(true);
  }

  await app.restart({ agents: { test: { model: scriptedModel(["ok"]), contextTokens: 1e7 } } });
  await app.ask("again", { sessionId });
  let [json, offset] = ["", 0];
  do {
    const part = await admin.getPrompt({ sessionId, stepId: 2, offset });
    [json, offset] = [json + part.messagesJson, part.nextOffset];
  } while (offset > 0);
  expect(JSON.parse(json)[1].content[0].text === huge).toBe(true);
});

const photo = Buffer.concat([Buffer.from("89504e470d0a1a0a", "hex"), randomBytes(10 * 2 ** 20 - 8)]);

test("a file of the largest size goes up, down and into an export in small messages", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]) });
  const rpc = await grpcClient(app);
  const sessionKey = "key";
  const partIds = [];
  for (let start = 0; start < photo.length; start += 2 ** 20) {
    partIds.push((await rpc.uploadAttachmentPart({ sessionKey, data: photo.subarray(start, start + 2 ** 20) })).partId);
  }
  const { attachment } = await rpc.uploadAttachment({ sessionKey, name: "a.png", partIds });
  const { sessionId } = await rpc.sendMessage({ sessionKey, attachmentIds: [attachment.id], wait: true });
  const file = { sessionId, attachmentId: attachment.id };
  await expect(rpc.getAttachment(file)).rejects.toThrow(/larger than max/);
  const [ranges, lines] = [[], []];
  for (let offset = 0; offset < attachment.size; offset += 2 ** 21) {
    ranges.push((await rpc.getAttachment({ ...file, offset, length: 2 ** 21 })).data);
  }
  for await (const { line } of (await adminClient(app)).exportSession({ sessionId })) {
    if (line.kind.case === "file") lines.push(line.kind.value.data);
  }
  expect([ranges, lines].map((parts) => Buffer.concat(parts).equals(photo))).toEqual([true, true]);
  for (const [offset, length] of [
    [2 ** 18 - 3, 7],
    [photo.length - 5, 0],
    [photo.length - 5, 9],
    [2 ** 32 - 1, 1],
  ]) {
    const { data } = await rpc.getAttachment({ ...file, offset, length });
    expect([...data]).toEqual([...photo.subarray(offset, length ? offset + length : undefined)]);
  }

  // No guard has seen a part.
  expect(await refusal(app.ask("", { sessionId, attachmentIds: [partIds[0]] }))).toMatch(/not in this session/);
  const twice = { sessionId, name: "b.png", partIds: [...partIds, partIds[1]] };
  expect(await refusal(app.rpc.uploadAttachment(twice))).toMatch(/over the limit of 10 MB/);
  expect(await refusal(app.as("bob").uploadAttachment({ sessionKey, name: "a.png", partIds }))).toMatch(
    /part .* not in/,
  );
});

test("a file goes up and down as JSON, where only base64 is taken for its bytes", async () => {
  const app = await startApp({ model: scriptedModel(["ok"]) });
  const { sessionId } = await app.ask("go");
  const post = async (method, body) => {
    const headers = { authorization: "ann", "content-type": "application/json" };
    const init = { method: "POST", headers, body: JSON.stringify({ sessionId, ...body }) };
    return (await fetch(`${app.url}/sidecall.v1.SessionService/${method}`, init)).json();
  };
  const small = photo.subarray(0, 100_000);
  for (const data of [small.toString("base64url"), small.toString("base64").replace(/.{76}/g, "$&\n")]) {
    const { attachment } = await post("UploadAttachment", { name: "a.png", data });
    expect((await post("GetAttachment", { attachmentId: attachment.id })).data).toBe(small.toString("base64"));
  }
  expect(await post("UploadAttachment", { name: "a.txt", data: "not base64!!" })).toMatchObject({
    code: "invalid_argument",
  });
});
