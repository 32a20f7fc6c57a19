import { Code, ConnectError } from "@connectrpc/connect";
import { scriptedModel } from "sidecall/testing";
import { expect, onTestFinished, test, vi } from "vitest";
import { linkFromStub } from "../../sdk/client/connect-link.js";
import { createOverlay } from "../../sdk/client/overlay.js";
import { createJournal } from "../../server/runtime/journal.js";
import { createSqliteStore } from "../../server/store/sqlite.js";
import { startApp } from "../session/app.js";
import { simulate } from "./simulate.js";

vi.mock("node:timers/promises", async () => ({ setTimeout: (await import("./clock.js")).delay }));
// Turns share out a real thread, and simulated servers have none.
vi.mock("../../server/turns.js", () => ({ takeTurn: async () => () => {}, waitForTurn: async () => {} }));

// Faults that the simulation found, each in a plain test that no change of seed can miss.

/** A client whose first session is deleted as soon as it exists. `reply` stands for the network on the way back. */
async function clientOfDeletedSession(reply) {
  const { rpc } = await startApp({ model: scriptedModel(["Hello."]) });
  let isFirst = true;
  const link = linkFromStub({
    ...rpc,
    // A stream that saw the message would confirm it, whatever became of the reply.
    subscribe: (request, options) => rpc.subscribe(request.sessionKey ? { sessionId: "none" } : request, options),
    async sendMessage(request, options) {
      const response = await rpc.sendMessage(request, options);
      if (!isFirst) return response;
      isFirst = false;
      await rpc.deleteSession({ sessionId: response.sessionId });
      return reply(response);
    },
  });
  const overlay = createOverlay(link);
  onTestFinished(() => overlay.dispose());
  return overlay;
}

test("a stored message leaves the outbox if its session is deleted before it shows", async () => {
  const overlay = await clientOfDeletedSession((response) => response);
  await overlay.send("first");
  expect(await overlay.whenIdle()).toMatchObject({ sessionId: undefined, items: [], outbox: [] });
});

test("a message begins a new session if the last was deleted before the client learned its id", async () => {
  const lost = new ConnectError("a proxy refused the reply", Code.PermissionDenied);
  const overlay = await clientOfDeletedSession(() => Promise.reject(lost));
  await expect(overlay.send("first")).rejects.toMatchObject({ reason: "forbidden", cause: lost });
  await overlay.send("second");
  expect((await overlay.whenIdle()).items).toMatchObject([{ text: "second" }, { text: "Hello." }]);
});

test("a server that fails to read another's change reads it again", async () => {
  const store = createSqliteStore(":memory:");
  onTestFinished(store.close);
  const ignore = () => {};
  const entriesAfter = vi.fn(store.entriesAfter);
  let tell = ignore;
  const writer = createJournal({ ...store, watch: ignore }, ignore, ignore);
  const reader = createJournal({ ...store, entriesAfter, watch: (listener) => (tell = listener) }, ignore, ignore);
  const write = () => writer.update("s", (change) => change.setControl({ activeTime: change.now }));
  await write();
  const { session } = reader.watch("s", ignore);
  await reader.read("s");
  await write();
  entriesAfter.mockRejectedValueOnce(new Error("deliberate"));
  tell(["s"]);
  await expect.poll(() => session.state.cursor).toBe(2);
});

// These need several pages in one browser, so each is a short script. It must hold whatever the latencies are.

const move = (name, fields = {}, thenMs = 600) => ({ do: name, tab: 0, ...fields, thenMs });
const event = (name, fields = {}, thenMs = 600) => ({ do: name, ...fields, thenMs });
const send = (thenMs = 600, plan = []) => move("send", { plan }, thenMs);
const trouble = (on, kind, times = 1) => event("troubleNetwork", { faults: Array(times).fill({ on, kind }) }, 0);
const call = (tool, takesMs = 0) => ({ tool, takesMs, fails: false });
const reload = move("reloadTab", { ending: "unloads" });
const comeOnline = (afterSleepMs = 0) => event("comeOnline", { afterSleepMs, isAnnounced: true });

async function play(credentials, moves) {
  for (const seed of [1, 2, 3])
    expect((await simulate({ seed, servers: 2, credentials, moves })).violations).toEqual([]);
}

test("a page whose user signs out before its first answer does not bring them back", () =>
  play("token", [
    send(),
    trouble("getUser", "reply late"),
    event("openTab"),
    move("changeUser", { to: "nobody", app: "resets" }, 12_000),
    move("type", { tab: 1 }),
  ]));

test("a tab remembers a session that only a reply has named", () =>
  play("cookie", [
    event("openTab"),
    move("type"),
    trouble("subscribe", "reply late", 2),
    send(),
    move("toggleHidden"),
    reload,
  ]));

test("a draft outlasts a reload that comes before the first message's reply", () =>
  play("cookie", [
    event("openTab"),
    trouble("subscribe", "reply late"),
    trouble("sendMessage", "reply late"),
    send(),
    move("type"),
    trouble("getUser", "request lost"),
    reload,
  ]));

test("a message whose session is deleted goes to one new session, though two tabs have it", () =>
  play("cookie", [
    send(),
    event("openTab"),
    trouble("subscribe", "request lost", 30),
    event("goOffline"),
    event("deleteSession", { session: 0 }),
    send(),
    comeOnline(),
  ]));

test("another tab's copy of a waiting message does not undo its move and its Stop", () =>
  play("cookie", [
    event("openTab"),
    event("openTab"),
    send(),
    event("limitRate", { limit: "messagesPerMinute", forMs: 12_000 }, 0),
    send(600, [[call("page_write")]]),
    move("type", { tab: 1 }),
    event("deleteSession", { session: 0 }),
    move("stop"),
    move("type", { tab: 1 }),
    move("type"),
  ]));

test("a call that is made after its conversation was left is put off if the page has moved", () =>
  play("cookie", [
    send(600, [[call("page_write", 3_000)], [call("page_write")], [call("page_write", 15_000)]]),
    move("newConversation", {}, 12_000),
    move("route", { url: 2 }),
    move("openThread", { session: 0 }),
  ]));

test("messages keep their order when the first shows before its reply, and the thread is opened again", () =>
  play("cookie", [
    event("openTab"),
    trouble("sendMessage", "reply late"),
    trouble("sendMessage", "request late"),
    send(0),
    send(),
    move("newConversation"),
    move("openThread", { session: 0 }),
    send(),
  ]));

test("messages keep their order across a reload, though the clock is set back", () =>
  play("cookie", [
    send(),
    event("goOffline"),
    send(),
    event("jumpClock", { byMs: -5_000 }),
    move("reloadTab", { ending: "unloads" }, 0),
    event("comeOnline", { afterSleepMs: 0, isAnnounced: false }, 0),
    send(),
  ]));

test("a message does not go by itself from a page that slept just as it was sent", () =>
  play("cookie", [event("openTab"), event("goOffline"), send(0), comeOnline(660_000)]));

test("what is written offline after reset() is not kept for the user who has gone", async () => {
  const moves = [
    event("openTab"),
    event("goOffline"),
    move("changeUser", { to: "bob", app: "resets" }),
    send(),
    reload,
  ];
  const { inputs, browser } = await simulate({ seed: 1, servers: 2, credentials: "cookie", moves });
  expect(inputs.get("message 0").hasSteppedAside).toBe(true);
  // Had it not found the text as Bob, the simulation would have signed the others in to look for it.
  expect(browser.signedIn).toBe("bob");
});

test("a link that the person follows during one call does not free the step's other calls from their page", () =>
  play("cookie", [
    trouble("reserveToolCall", "request late"),
    send(600, [[call("page_read", 40_000), call("page_write")]]),
    move("followLink", { url: 2 }, 12_000),
  ]));

test("a call that was handed over, and then gives way to a message, is not said never to have run", () =>
  play("cookie", [
    send(600, [[call("server_read", 40_000)]]),
    send(),
    event("close", { server: 0, forMs: 100 }, 12_000),
    event("close", { server: 1, forMs: 100 }),
  ]));

test("a Stop that has waited for more than ten minutes still ends its turn", () =>
  play("cookie", [
    send(2_500, [[call("page_ask")]]),
    event("goOffline"),
    move("stop"),
    event("comeOnline", { afterSleepMs: 660_000, isAnnounced: false }),
  ]));

test("other tabs hear of a sign-out whose page is left straight after reset()", () =>
  play("token", [
    send(),
    event("openTab"),
    move("type"),
    trouble("getUser", "page reloads"),
    move("changeUser", { to: "nobody", app: "resets" }, 2_500),
  ]));

test("a token that was given before reset(), and is first used after the next sign-in, sends nothing", async () => {
  const moves = [
    send(),
    event("openTab"),
    move("changeUser", { tab: 1, to: "bob", app: "resets" }),
    move("changeUser", { to: "cat", app: "loads a page" }),
    move("send", { tab: 1, plan: [] }, 2_500),
  ];
  const { logs } = await simulate({ seed: 1, servers: 2, credentials: "token", moves });
  expect([...logs.values()].map(({ owner }) => owner)).not.toContain("bob");
});

test("another tab does not send a message ahead of an earlier one whose author is not known yet", async () => {
  const moves = [send(0), event("openTab", {}, 0), send()];
  for (let seed = 10; seed < 20; seed++)
    expect((await simulate({ seed, servers: 2, credentials: "token", moves })).violations).toEqual([]);
});

test("a message that was written while signed out does not go as the user who signs in before its refusal comes", () =>
  play("token", [
    send(),
    move("changeUser", { to: "nobody", app: "resets" }),
    ...[0, 1].map((server) => event("pause", { server, forMs: 13_000 }, 0)),
    send(),
    move("changeUser", { to: "cat", app: "does nothing" }, 12_000),
  ]));

test("a tab that hears of a sign-out just as a thread is chosen does not open it", async () => {
  const moves = [
    send(),
    move("newConversation"),
    event("openTab"),
    move("changeUser", { tab: 1, to: "nobody", app: "does nothing" }),
    move("type"),
  ];
  // The news must come within a few milliseconds of the choice.
  for (let thenMs = 10; thenMs < 80; thenMs += 4) {
    const race = [move("type", { tab: 1 }, thenMs), move("openThread", { session: 0 })];
    const script = { seed: 1, servers: 2, credentials: "token", moves: [...moves, ...race] };
    expect((await simulate(script)).violations).toEqual([]);
  }
});

test.each(["nobody", "bob"])("a chat begun before its user was named is hidden once %s is signed in", (to) =>
  play("cookie", [
    trouble("getUser", "reply lost", 3),
    send(100),
    move("changeUser", { to, app: "does nothing" }, 12_000),
    move("toggleHidden"),
    move("toggleHidden", {}, 2_500),
  ]),
);

test.each(["nobody", "bob"])("a message behind an unsigned one is still its writer's, once %s is signed in", (to) =>
  play("cookie", [
    trouble("getUser", "reply late", 2),
    trouble("sendMessage", "request lost", 9),
    send(),
    move("toggleHidden"),
    move("toggleHidden"),
    send(),
    move("changeUser", { to, app: "does nothing" }),
    move("toggleHidden"),
    move("toggleHidden", {}, 2_500),
  ]),
);
