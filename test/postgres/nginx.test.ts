import { expect, test, vi } from "vitest";
import { stopClock } from "../clock.js";
import { cartRead, skipTime, startApp } from "../session/app.js";
import { call, finish, manualModel, text } from "../session/models.js";
import { startNginx } from "./nginx.js";

/** A page behind nginx, whose first message has reached the model. */
async function startChat(settings) {
  stopClock();
  const model = manualModel();
  const app = await startApp({ model, tools: [cartRead] });
  const follows = [];
  app.intercept = (request, response, pass) => {
    const [method] = /(Subscribe|Poll)$/.exec(request.url) ?? [];
    if (method) follows.push({ method, response });
    pass();
  };
  const nginx = await startNginx(app.url, settings);
  const overlay = app.overlay({ basePrefix: nginx.url });
  const handler = vi.fn(() => 1);
  overlay.tools.register(cartRead, handler);
  overlay.connect();
  await overlay.send("go");
  const request = await model.next();
  const state = () => overlay.getStore().getState();
  const expectLines = () => expect.poll(() => state().items.map((item) => item.text ?? item.status));

  return {
    nginx,
    follows,
    methods: () => follows.map(({ method }) => method),
    untilLive: () => expect.poll(() => state().connection).toBe("live"),
    /** Each piece must show before the model writes the next, so nothing may wait for the end of the answer. */
    async playTurn(betweenPieces = async () => {}) {
      for (const shown of ["ha", "haha"]) {
        request.write(text("ha"));
        await expectLines().toEqual(["go", shown]);
        await betweenPieces();
      }
      request.end(call("cart_read", "{}"), finish());
      (await model.next()).end(text("done"), finish());
      await expectLines().toEqual(["go", "haha", "succeeded", "done"]);
      expect([handler.mock.calls.length, state().error, app.logged]).toEqual([1, undefined, []]);
    },
  };
}

test("on nginx's default settings, a turn with a tool streams live on one connection", async () => {
  const chat = await startChat("");
  await chat.playTurn();
  expect([chat.methods(), chat.nginx.errors()]).toEqual([["Subscribe"], ""]);
});

test("where nginx buffers whatever the server asks, long polls carry the turn", async () => {
  const chat = await startChat("proxy_ignore_headers X-Accel-Buffering;");
  await expect.poll(chat.methods).toEqual(["Subscribe"]);
  skipTime(4_000);
  await chat.playTurn();
  expect(chat.methods().join()).toMatch(/^Subscribe(,Poll)+$/);
});

test("where nginx cuts idle streams, the client comes back each time and misses nothing", async () => {
  const chat = await startChat("proxy_read_timeout 1s;");
  await chat.playTurn(async () => {
    const { response } = chat.follows.at(-1);
    await expect.poll(() => response.destroyed).toBe(true);
  });
  expect(chat.nginx.errors()).toContain("upstream timed out");
  expect(chat.methods().length).toBeGreaterThan(2);
});

test("a stream that goes silent behind nginx is given up, and the turn goes on", async () => {
  const chat = await startChat("");
  await chat.untilLive();
  const [{ response }] = chat.follows;
  response.write = () => true;
  // The clock moves until the watchdog acts, since bytes that were already on their way put it back.
  await expect.poll(() => response.destroyed || skipTime(35_000), { interval: 200 }).toBe(true);
  await chat.playTurn();
});
