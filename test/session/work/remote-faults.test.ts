import { remoteAgent } from "sidecall/ag-ui";
import { RunState } from "sidecall/protocol";
import { expect, test } from "vitest";
import { clockWithoutSweeps, createTestClock } from "../../clock.js";
import { cartAdd, gate, startApp } from "../app.js";
import { calls, finished, hang, result, says, sent, startRemote } from "../remote-agent.js";

const invalid = /not valid AG-UI/;
const delta = (...operations) => ({ type: "STATE_DELTA", delta: operations });
const doubling = Array.from({ length: 40 }, (_, index) => ({ op: "copy", from: "/a", path: `/a/${index}` }));

test.for([
  ["refuses", (response) => response.writeHead(401).end("key secret"), /HTTP 401/, /key secret/],
  ["redirects", (response) => response.writeHead(307, { location: "/elsewhere" }).end(), /HTTP 307/],
  [
    "sends a page",
    (response) => response.writeHead(200, { "content-type": "text/html" }).end("<p>"),
    /other than a stream/,
  ],
  ["hangs up at once", (response) => response.destroy(), /could not be reached/],
  ["reports an error", [{ type: "RUN_ERROR", message: "key secret", code: "boom" }], /agent failed/, /boom key secret/],
  ["cancels", [finished({ outcome: { type: "cancelled" } })], /cancelled its turn/],
  ["says nothing", [finished()], /gave no answer/],
  ["ends early", [says("m", "Hi")], /cut off/, /before RUN_FINISHED/],
  ["sends broken JSON", ["data: {secret\n\n"], invalid, /not JSON/],
  ["sends no event", ["data: [1]\n\n"], invalid, /no type/],
  ["sends a wrong field", [{ type: "TEXT_MESSAGE_START", messageId: 1 }], invalid, /TEXT_MESSAGE_START: messageId/],
  ["skips a start", [says("m", "Hi").slice(1)], invalid, /without having started/],
  ["starts a chunk with no id", [{ type: "TOOL_CALL_CHUNK", delta: "{}" }], invalid, /no toolCallId/],
  [
    "finishes within a call",
    [calls("c", "cart_add", { sku: "t" }).slice(0, 2), finished()],
    invalid,
    /middle of a call/,
  ],
  ["patches what is not there", [delta({ op: "replace", path: "/a/b", value: 1 })], invalid, /does not apply/],
  ["patches a prototype", [delta({ op: "add", path: "/__proto__/x", value: 1 })], invalid],
  [
    "nests too deeply",
    [`data: {"type":"STATE_SNAPSHOT","snapshot":${"[".repeat(5_000)}${"]".repeat(5_000)}}\n\n`],
    invalid,
    /nests/,
  ],
  [
    "doubles its state again and again",
    [delta({ op: "add", path: "/a", value: { b: "x".repeat(9_999) } }, ...doubling)],
    /state over the limit/,
  ],
  [
    "keeps too much state",
    [{ type: "STATE_SNAPSHOT", snapshot: "x".repeat(300_000) }, finished()],
    /state over the limit/,
  ],
  ["sends an endless event", [`data: ${"x".repeat(9_000_000)}`, hang], /event over the limit/],
  ["writes too much", [says("m", "x".repeat(4_200_000)), hang], /more than the limit/],
])("the run fails clearly, and is not tried again, if a remote agent %s", async ([, run, message, logged = /./]) => {
  const app = await startRemote([run], { tools: [cartAdd] });
  const { sessionId, turn } = await app.ask("Hi");
  const { state, errorMessage } = (await app.session(sessionId)).run;
  expect([state, turn.pendingCalls, app.inputs.length]).toEqual([RunState.FAILED, [], 1]);
  expect(errorMessage).toMatch(message);
  expect(errorMessage).not.toContain("secret");
  expect(app.logged.join()).toMatch(logged);
});

const works = [
  calls("c1", "charge"),
  result("c1", "Charged."),
  calls("c2", "ship"),
  calls("c3", "cart_add", { sku: "t" }),
  says("m", "So far").slice(0, 2),
];
const working = [
  "user: Buy",
  "charge succeeded",
  "ship executing",
  "cart.add preparing",
  "assistant: So far (streaming)",
];
const kept = [
  "user: Buy",
  "charge succeeded",
  "ship outcome_unknown",
  "cart.add cancelled",
  "assistant: So far (interrupted)",
];

async function startWork(end, options = {}, appOptions = {}) {
  const app = await startRemote(
    [
      [...works, end],
      [says("m2", "Checked."), finished()],
    ],
    { tools: [cartAdd], ...options },
    appOptions,
  );
  const { sessionId } = await app.rpc.sendMessage({ text: "Buy" });
  await app.untilLines(sessionId, working);
  return { app, sessionId };
}

test("a cut keeps what was shown, and Retry tells the agent what it had done", async () => {
  const { open, opened } = gate();
  const { app, sessionId } = await startWork((response) => opened.then(() => response.destroy()));
  open();
  await app.untilLines(sessionId, [
    ...kept,
    "notice: The remote agent's answer was cut off. Some of its work may have been done.",
  ]);
  await app.rpc.regenerate({ sessionId, wait: true });
  expect(await app.lines(sessionId)).toEqual([...kept.slice(0, 3), "assistant: Checked."]);
  expect(sent(app.inputs[1])).toEqual([
    "user: Buy",
    "assistant *: c1 charge{} | c2 ship{}",
    "tool c1: Charged.",
    expect.stringMatching(/^tool c2: Outcome unknown/),
  ]);
  expect(app.inputs[1].threadId).not.toBe(app.inputs[0].threadId);
});

test.for([
  ["timeoutMs", "The remote agent was silent for too long."],
  ["maxDurationMs", "The remote agent took too long."],
])("a slow stream is closed after %s", async ([option, message]) => {
  const clock = createTestClock();
  const timer = clock.hold(77_777);
  const { app, sessionId } = await startWork(hang, { [option]: 77_777 }, { clock });
  timer.expire();
  await app.untilLines(sessionId, [...kept, `notice: ${message}`]);
  await expect.poll(() => app.requests[0].response.closed).toBe(true);
});

test("Stop closes the stream", async () => {
  const { app, sessionId } = await startWork(hang);
  await app.rpc.stopRun({ sessionId });
  expect(await app.lines(sessionId)).toEqual(kept);
  await expect.poll(() => app.requests[0].response.closed).toBe(true);
});

test.for(["closes", "dies"])("a turn is not repeated when its server %s", async (how) => {
  const { app, sessionId } = await startWork(hang, {}, { clock: clockWithoutSweeps() });
  if (how === "closes") await app.restart();
  else await (await startApp(app.agent, { database: app.database })).skip(11_000);
  await expect
    .poll(() => app.lines(sessionId))
    .toEqual([...kept, expect.stringMatching(/^notice: The server was interrupted/)]);
  expect((await app.session(sessionId)).run.state).toBe(RunState.FAILED);
  expect(app.inputs).toHaveLength(1);
});

test("a turn that was never sent is taken by the next server", async () => {
  const asked = gate();
  let isFirst = true;
  const headers = () => {
    if (!isFirst) return {};
    isFirst = false;
    asked.open();
    return hang();
  };
  const app = await startRemote([[says("m", "Hello."), finished()]], { headers });
  const { sessionId } = await app.rpc.sendMessage({ text: "Hi" });
  await asked.opened;
  await app.restart();
  await app.untilLines(sessionId, ["user: Hi", "assistant: Hello."]);
  expect(app.inputs).toMatchObject([{ threadId: sessionId }]);
});

test.for([
  { url: "agent.local" },
  { url: "ftp://127.0.0.1" },
  { url: "http://a:secret@127.0.0.1" },
  { url: "http://127.0.0.1", timeoutMs: 0 },
])("remoteAgent refuses %o at once", (options) => {
  expect(() => remoteAgent(options)).toThrow(/^remoteAgent: (url|timeoutMs) must(?!.*secret)/);
});
