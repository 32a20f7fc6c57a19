// What lies between a client and the server: cuts, proxies and readers that stall.

import { createChatOverlay as createOnConnect } from "sidecall/client";
import { createChatOverlay as createLight } from "sidecall/light";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { stopClock } from "../../clock.js";
import { collectGarbage } from "../../collect-garbage.js";
import { backendTool, cartRead, gate, skipTime, startApp } from "../app.js";
import { call, finish, manualModel, text } from "../models.js";

// Otherwise a first update that is slow to come would turn a client to polling, and leave no stream to test.
beforeEach(() => void stopClock());

const stateOf = (overlay) => overlay.getStore().getState();
const linesOf = ({ items }) => items.map((item) => item.text ?? `${item.name} ${item.status}`);
const expectLines = (overlay) => expect.poll(() => linesOf(stateOf(overlay)));
const isStream = (request) => request.url.endsWith("/Subscribe");

/** Gives a function that adds a client to a session, and resolves once it is live, with the response it reads. */
function watchersOf(app) {
  const latest = new Map();
  app.intercept = (request, response, pass) => {
    if (isStream(request)) latest.set(request.headers["x-watcher"], response);
    pass();
  };
  return async (sessionId) => {
    const id = crypto.randomUUID();
    const overlay = app.overlay({ sessionId, headers: () => ({ authorization: "ann", "x-watcher": id }) });
    overlay.connect();
    await expect.poll(() => stateOf(overlay).connection).toBe("live");
    return { overlay, response: latest.get(id) };
  };
}

/** Starts a turn with a page tool in it, behind this proxy. */
async function runTurn(intercept) {
  const model = scriptedModel([["ha ha", { call: cartRead }], "ha ha"], { delayMs: 5 });
  const app = await startApp({ model, tools: [cartRead] });
  app.intercept = intercept;
  const overlay = app.overlay();
  overlay.tools.register(cartRead, () => 1);
  overlay.connect();
  await overlay.send("go");
  return overlay;
}
const wholeTurn = ["go", "ha ha", "cart.read succeeded", "ha ha"];

test("a proxy that ends a stream cleanly within a message only makes the client resume", async () => {
  let streams = 0;
  const overlay = await runTurn((request, response, pass) => {
    if (!isStream(request) || streams++ > 0) return pass();
    response.writeHead(200, { "content-type": request.headers["content-type"] }).end(Buffer.from([0, 0, 0, 0, 9, 10]));
  });
  await expectLines(overlay).toEqual(wholeTurn);
  expect(streams).toBe(2);
});

test("a cut after each event of a turn in turn leaves the same timeline as none, and as a reload", async () => {
  const [model, tool] = [manualModel(), gate()];
  const app = await startApp({ model, tools: [implement(backendTool("t", { approval: false }), () => tool.opened)] });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  let request = await model.next();
  const writing = (part) => () => request.write(part);
  // Every text has the same id, as some providers give it.
  const endText = { type: "text-end", id: "0" };
  const moments = [
    [() => {}, /^go$/],
    [writing(text("ha")), /go,ha$/],
    [writing(text("ha")), /go,haha$/],
    [writing(text("ha")), /go,hahaha$/],
    [() => request.write(endText, { type: "tool-input-start", id: "id", toolName: "t" }), /t preparing$/],
    [() => request.write(call("t", "{}"), text("ha")), /t preparing,ha$/],
    [() => request.end(endText, call("t", "{}"), finish()), /t executing,ha,t executing$/],
    [() => tool.open(), /t succeeded,ha,t succeeded$/],
    [
      async () => {
        request = await model.next();
        request.write(text("ha"));
      },
      /t succeeded,ha$/,
    ],
    [() => request.end(text("ha"), finish()), /t succeeded,haha$/],
  ];
  const watch = watchersOf(app);
  const [uncut, ...cut] = await Promise.all([undefined, ...moments].map(() => watch(sessionId)));
  for (const [index, [act, shown]] of moments.entries()) {
    await act();
    await expect.poll(() => linesOf(stateOf(cut[index].overlay)).join()).toMatch(shown);
    cut[index].response.destroy();
  }
  const expected = await uncut.overlay.whenIdle();
  expect(linesOf(expected)).toEqual(["go", "hahaha", "t succeeded", "ha", "t succeeded", "haha"]);
  for (const { overlay } of [...cut, await watch(sessionId)]) {
    await expect.poll(() => stateOf(overlay)).toEqual({ ...expected, userKey: expect.any(String) });
  }
});

test("behind a proxy that holds each response until it ends, long polls carry a turn with a tool", async () => {
  const overlay = await runTurn((request, response, pass) => {
    const [held, end] = [[], response.end.bind(response)];
    response.write = (chunk, _encoding, written) => {
      held.push(chunk);
      written?.();
      return true;
    };
    response.end = () => end(Buffer.concat(held));
    if (isStream(request)) skipTime(4_000);
    pass();
  });
  await expectLines(overlay).toEqual(wholeTurn);
});

test("behind a proxy that cuts whatever falls idle, a turn still ends", async () => {
  let cuts = 0;
  const overlay = await runTurn((request, response, pass) => {
    const write = response.write.bind(response);
    // Only from the first update on, which may take the store longer than this to read.
    if (isStream(request)) {
      response.on("timeout", () => response.destroy(void cuts++));
      response.write = (...given) => {
        response.setTimeout(30);
        return write(...given);
      };
    }
    pass();
  });
  await expectLines(overlay).toEqual(wholeTurn);
  await expect.poll(() => cuts).toBeGreaterThan(1);
  await overlay.send("again");
  await expectLines(overlay).toEqual([...wholeTurn, "again", ...wholeTurn.slice(1)]);
});

test("a call gets through where the last bytes of a quiet stream are held until more come", async () => {
  const overlay = await runTurn((request, response, pass) => {
    const write = response.write.bind(response);
    let held = new Uint8Array();
    if (isStream(request)) {
      response.write = (chunk, ...rest) => {
        const passed = Buffer.concat([held, chunk.subarray(0, -1)]);
        held = chunk.subarray(-1);
        return write(passed, ...rest);
      };
    }
    pass();
  });
  // The regular heartbeat would come only after this has given up.
  await expectLines(overlay).toEqual(wholeTurn);
});

test("a quiet stream has a heartbeat every 15 s, so that a proxy does not find it idle", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  const { sessionId, cursor } = await app.ask("go");
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  const stream = app.rpc.subscribe({ sessionId, cursor })[Symbol.asyncIterator]();
  await stream.next();
  for (let beats = 0; beats < 3; beats++) {
    await vi.advanceTimersByTimeAsync(15_000);
    expect((await stream.next()).value).toMatchObject({ events: [], cursor });
  }
});

test("a stream that goes silent without closing is given up, and nothing is missed", async () => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  const { sessionId } = await app.ask("one");
  const { overlay, response } = await watchersOf(app)(sessionId);
  response.write = () => true;
  await app.ask("two", { sessionId });
  // The clock moves until the watchdog acts, since bytes that were already on their way put it back.
  await expect.poll(() => response.destroyed || skipTime(35_000), { interval: 200 }).toBe(true);
  await expectLines(overlay).toEqual(["one", "hi", "two", "hi"]);
});

test("the server holds one update for a subscriber that stops reading, while the run and others go on", async () => {
  const model = manualModel();
  const app = await startApp({ model });
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  const watch = watchersOf(app);
  const [stalled, reading] = [await watch(sessionId), await watch(sessionId)];
  // To the server this is a reader whose buffers are full, without the megabytes that it takes to fill them.
  stalled.response.socket.cork();
  const request = await model.next();
  const piece = 100_000;
  const expectLength = ({ overlay }) => expect.poll(() => stateOf(overlay).items[1]?.text.length);
  for (let count = 1; count <= 10; count++) {
    request.write(text("x".repeat(piece)));
    await expectLength(reading).toBe(count * piece);
  }
  request.end(finish());
  expect((await reading.overlay.whenIdle()).run).toBe("completed");
  expect(stateOf(stalled.overlay).items).toHaveLength(1);
  expect(stalled.response.writableLength).toBeLessThan(2 * piece);
  stalled.response.socket.uncork();
  await expectLength(stalled).toBe(10 * piece);
});

test.for([
  ["connect-web", createOnConnect],
  ["the light stub", createLight],
])("on %s, a stream still closes after a garbage collection, and the next one opens", async ([, create]) => {
  const app = await startApp({ model: scriptedModel(["hi"]) });
  const streams = [];
  app.intercept = (request, response, pass) => pass(isStream(request) && streams.push(response));
  const overlay = create({ basePrefix: app.url, headers: () => ({ authorization: "ann" }) });
  onTestFinished(overlay.dispose);
  const disconnect = overlay.connect();
  await overlay.send("one");
  await overlay.whenIdle();
  await collectGarbage();
  disconnect();
  await expect.poll(() => streams.at(-1).destroyed).toBe(true);
  await overlay.send("two");
  expect(linesOf(await overlay.whenIdle())).toEqual(["one", "hi", "two", "hi"]);
});
