import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { dirname } from "node:path";
import { createInterface } from "node:readline";
import { promisify } from "node:util";
import { expect, onTestFinished, test, vi } from "vitest";
import { holding, pauses } from "../browser/demo-process.js";
import { openaiCompatible, startProvider } from "../providers/index.js";
import { listen, temporaryDatabase } from "../session/app.js";

// Each test starts processes, and one waits for a dead server's lease to run out.
vi.setConfig({ testTimeout: 60_000 });

const cli = "dist/server/cli/main.js";
const run = promisify(execFile);

async function startDemo(database = temporaryDatabase(), args = [], env = {}) {
  const child = spawn(process.execPath, [cli, "demo", "--port", "0", "--db", database, ...args], {
    env: { ...process.env, ...env },
  });
  const exited = once(child, "exit");
  async function stop(signal) {
    child.kill(signal);
    return (await exited)[0];
  }
  onTestFinished(() => stop("SIGKILL"));
  const [line] = await once(createInterface(child.stdout), "line");
  const [url] = line.match(/http:\S+/);
  async function post(method, body, token) {
    const headers = { "content-type": "application/json", ...(token && { authorization: `Bearer ${token}` }) };
    const response = await fetch(`${url}/sidecall.v1.SessionService/${method}`, {
      method: "POST",
      headers,
      body: JSON.stringify(body),
    });
    return { status: response.status, ...(await response.json()) };
  }
  return { post, stop, database, endPauses: (count) => child.stdin.write(`${count}\n`) };
}

const failureOf = (...args) => run(process.execPath, [cli, ...args]).catch(({ code, stderr }) => `${code} ${stderr}`);

test("plain JSON over HTTP carries a whole exchange", async () => {
  const { post } = await startDemo();
  const { sessionId, turn } = await post("SendMessage", { agent: "shop", text: "what is in my cart?", wait: true });
  expect(turn).toEqual({
    state: "RUN_STATE_WAITING",
    text: "",
    pendingCalls: [{ callId: expect.any(String), name: "cart.read", inputJson: "{}", needs: "NEED_RESULT" }],
  });
  const result = { sessionId, callId: turn.pendingCalls[0].callId, text: "2x Wireless Mouse", wait: true };
  expect((await post("SubmitToolResult", { ...result, sessionId: undefined })).status).toBe(400);
  expect((await post("SubmitToolResult", { ...result, callId: "unknown" })).status).toBe(400);
  expect((await post("SubmitToolResult", result, "someone-else")).status).toBe(404);
  expect((await post("SubmitToolResult", result)).turn).toEqual({
    state: "RUN_STATE_COMPLETED",
    text: expect.stringContaining("2x Wireless Mouse"),
  });
  expect(await post("SubmitToolResult", result)).toMatchObject({ status: 409, code: "already_exists" });

  const { pendingCalls } = (await post("SendMessage", { sessionId, text: "cancel my order", wait: true })).turn;
  expect(pendingCalls).toMatchObject([{ name: "order.cancel", needs: "NEED_APPROVAL" }]);
  const decided = await post("DecideApproval", {
    sessionId,
    callId: pendingCalls[0].callId,
    approved: true,
    wait: true,
  });
  expect(decided.turn.state).toBe("RUN_STATE_COMPLETED");
  expect((await post("GetSession", { sessionId })).session).toMatchObject({
    cursor: decided.cursor,
    run: { state: "RUN_STATE_COMPLETED" },
  });
});

test("the order service's refusal is shown in its own words", async () => {
  const { post } = await startDemo();
  async function cancel() {
    const { sessionId, turn } = await post("SendMessage", { text: "cancel my order", wait: true });
    await post("DecideApproval", { sessionId, callId: turn.pendingCalls[0].callId, approved: true, wait: true });
    return JSON.stringify(await post("GetSession", { sessionId }));
  }
  await cancel();
  expect(await cancel()).toContain("is already cancelled");
});

test.each([
  ["SIGKILL", null],
  ["SIGTERM", 0],
])("after %s in mid-answer, the next process gives the whole answer, once", async (signal, exitCode) => {
  const message = { text: "anything", requestId: "1" };
  const first = await startDemo(undefined, [], holding(pauses.word));
  const { sessionId } = await first.post("SendMessage", message);
  first.endPauses(2);
  await expect
    .poll(async () => (await first.post("GetSession", { sessionId })).session.items[1])
    .toMatchObject({ state: "ITEM_STATE_STREAMING", message: { text: "I follow" } });
  expect(await first.stop(signal)).toBe(exitCode);
  const { post } = await startDemo(first.database);
  const whole = (await post("SendMessage", { text: message.text, wait: true })).turn.text;
  expect((await post("SendMessage", { ...message, wait: true })).turn).toEqual({
    state: "RUN_STATE_COMPLETED",
    text: whole,
  });
  expect((await post("GetSession", { sessionId })).session.items).toMatchObject([{ id: 1 }, { stepId: 2 }]);
});

test("an OpenAI-compatible endpoint can be the model, and a wrong key is named", async () => {
  const remote = await startProvider(openaiCompatible, [{ text: "From the endpoint." }]);
  onTestFinished(remote.close);
  const args = ["--model-url", remote.url + openaiCompatible.path.replace("/chat/completions", ""), "--model", "small"];
  const askWith = async (key) =>
    (await (await startDemo(undefined, args, { OPENAI_API_KEY: key })).post("SendMessage", { text: "hi", wait: true }))
      .turn;
  expect((await askWith("test-key")).text).toBe("From the endpoint.");
  expect((await askWith("wrong")).errorMessage).toMatch(/refused the API key/);
});

test("the desk takes an OpenAI-compatible endpoint too", async () => {
  const remote = await startProvider(openaiCompatible, [{ text: "From the endpoint." }]);
  onTestFinished(remote.close);
  const url = remote.url + openaiCompatible.path.replace("/chat/completions", "");
  const args = ["--app", "desk", "--model-url", url, "--model", "small"];
  const { post } = await startDemo(undefined, args, { OPENAI_API_KEY: "test-key" });
  expect((await post("SendMessage", { text: "hi", wait: true })).turn.text).toBe("From the endpoint.");
});

test("a port in use and an unusable database each say what to do", async () => {
  const { port } = new URL((await listen(() => {})).url);
  const database = temporaryDatabase();
  expect(await failureOf("demo", "--port", port, "--db", database)).toBe(
    `1 sidecall: Port ${port} is in use. Choose another with --port.\n`,
  );
  for (const path of [dirname(database), `${database}/under-a-file.db`]) {
    expect(await failureOf("demo", "--port", "0", "--db", path)).toMatch(
      /^1 sidecall: Cannot use the database .* can write to\.\n$/,
    );
  }
});

test.each([
  [[]],
  [["nope"]],
  [["demo", "--nope"]],
  [["demo", "--app", "nope"]],
  [["demo", "--port", "x"]],
  [["demo", "--model", "m"]],
  [["demo", "--model", "m", "--model-url", "x"]],
])("the arguments %j give the usage and exit code 2", async (args) => {
  expect(await failureOf(...args)).toMatch(/^2 sidecall: .*\n\nUsage: sidecall/);
});
