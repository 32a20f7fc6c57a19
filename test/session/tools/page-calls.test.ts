// Whole turns of page calls, through the real client.

import { expect, test, vi } from "vitest";
import { stopClock } from "../../clock.js";
import { cartAdd, cartRead, gate, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

const statusesOf = ({ items }) => items.map((item) => item.text ?? item.status);

test("three steps run their tool three times, though the stream is cut while each handler runs", async () => {
  stopClock();
  const model = recordingModel([...Array(3).fill({ call: cartRead }), "done"]);
  const app = await startApp({ model, tools: [cartRead] });
  const streams = [];
  app.intercept = (request, response, pass) => {
    if (request.url.endsWith("/Subscribe")) streams.push(response);
    pass();
  };
  const overlay = app.overlay();
  const handler = vi.fn(async () => {
    const count = streams.length;
    streams.at(-1).destroy();
    await vi.waitUntil(() => streams[count]?.headersSent, { timeout: 10_000 });
    return count;
  });
  overlay.tools.register(cartRead, handler);
  await overlay.send("go");
  expect(statusesOf(await overlay.whenIdle())).toEqual(["go", ...Array(3).fill("succeeded"), "done"]);
  expect([handler.mock.calls.length, resultsIn(model.requests[3])]).toEqual([3, ["1", "2", "3"]]);
});

test("ten handlers run together and end in reverse, and the model reads their results once, in call order", async () => {
  const counts = Array.from({ length: 10 }, (_, index) => index + 1);
  const model = recordingModel([counts.map((quantity) => ({ call: cartAdd, input: { sku: "a", quantity } })), "done"]);
  const overlay = (await startApp({ model, tools: [cartAdd] })).overlay();
  const gates = new Map();
  overlay.tools.register(cartAdd, ({ quantity }) => gates.set(quantity, gate()).get(quantity).opened);
  await overlay.send("go");
  await expect.poll(() => gates.size).toBe(10);
  for (const count of counts.toReversed()) gates.get(count).open({ count });
  expect((await overlay.whenIdle()).run).toBe("completed");
  expect(model.requests.map(resultsIn)).toEqual([[], counts.map((count) => `{"count":${count}}`)]);
});

test("an approval that expires after a restart shows so in a reloaded page, and can no longer be given", async () => {
  const tool = { ...cartRead, approval: true, expireAfterMs: 60_000 };
  const app = await startApp({ model: recordingModel([{ call: tool }, "done"]), tools: [tool] });
  const { sessionId } = await app.ask("go");
  await app.restart();
  const [overlay, handler] = [app.overlay({ sessionId }), vi.fn()];
  overlay.tools.register(tool, handler);
  overlay.connect();
  const [, card] = (await overlay.whenIdle()).items;
  expect(card.status).toBe("awaiting-approval");
  await app.skip(60_000);
  await expect.poll(() => statusesOf(overlay.getStore().getState())).toEqual(["go", "timed-out", "done"]);
  await expect(overlay.approve(card.callId)).rejects.toMatchObject({ reason: "already-settled" });
  expect(handler).not.toHaveBeenCalled();
});
