import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";
import { remoteAgent } from "sidecall/ag-ui";
import { beforeAll, describe, expect, test } from "vitest";
import { blocksOf } from "../docs/pages.js";
import { cartAdd, startApp } from "../session/app.js";
import { writeFiles } from "../write-files.js";

/** Serves one of the guide's programs, as it is printed there, on a stand-in model. */
async function serve(program: string, model: string) {
  const cwd = mkdtempSync(join(tmpdir(), "sidecall-remote-"));
  const own = (name: string) => readFileSync(join(import.meta.dirname, name), "utf8");
  const { text } = blocksOf("docs/remote-agents.md").find(({ name }) => name === `${program}.py`);
  writeFiles(cwd, { [`${program}.py`]: text, "my_model.py": own(model), "script.py": own("script.py") });
  const args = ["-m", "uvicorn", `${program}:app`, "--host", "127.0.0.1", "--port", "0", "--no-access-log"];
  const env = { ...process.env, LANGSMITH_TRACING: "false", LANGCHAIN_TRACING_V2: "false" };
  const child = spawn(resolve(".cache/remote-agents/bin/python"), args, {
    cwd,
    env,
    stdio: ["ignore", "ignore", "pipe"],
  });
  const closed = once(child, "close");
  const said: string[] = [];
  const url = await new Promise<string>((found, fail) => {
    createInterface(child.stderr).on("line", (line) => {
      said.push(line);
      const [, address] = /running on (http\S+)/.exec(line) ?? [];
      if (address) found(address);
    });
    closed.then(() => fail(new Error(said.join("\n"))), fail);
  });
  async function stop() {
    child.kill("SIGKILL");
    await closed;
    rmSync(cwd, { recursive: true });
  }
  return { url, stop };
}

describe.for([
  ["Pydantic AI", "pydantic_agent", "pydantic_model.py"],
  ["LangGraph", "langgraph_agent", "langgraph_model.py"],
])("%s", ([, program, model]) => {
  let url: string;
  beforeAll(async () => {
    const served = await serve(program, model);
    url = served.url;
    return served.stop;
  }, 120_000);

  async function start(first: string) {
    const app = await startApp(remoteAgent({ url, tools: [cartAdd] }));
    const { sessionId, turn } = await app.ask(first);
    const shown = async () => (await app.lines(sessionId)).filter((line) => !line.startsWith("reasoning"));
    /** The stand-in answers with the kind of each message that it was given. */
    const recall = async () => (await app.ask("recall", { sessionId })).turn.text;
    return { app, sessionId, callId: turn.pendingCalls[0]?.callId, shown, recall };
  }

  test("its own call shows, and its model reads each message once, with its state kept", async () => {
    const { app, sessionId, shown, recall } = await start("search");
    await app.ask("search", { sessionId });
    expect(await shown()).toEqual([
      ...["user: search", "search succeeded", "assistant: Result: Search 1 found tea."],
      ...["user: search", "search succeeded", "assistant: Result: Search 2 found tea."],
    ]);
    expect(await recall()).toBe("user call result text user call result text user");
  });

  test("its call to a page tool waits through a restart, and its model reads the result", async () => {
    const { app, sessionId, callId, shown, recall } = await start("add");
    await app.restart();
    const claim = { sessionId, callId, claimId: "tab" };
    await app.rpc.claimToolCall(claim);
    await app.rpc.submitToolResult({ ...claim, outcome: { case: "json", value: '{"count":1}' }, wait: true });
    expect(await shown()).toEqual(["user: add", "cart.add succeeded", expect.stringMatching(/Result: .*count.*1}$/)]);
    expect(await recall()).toBe("user call result text user");
  });

  test.for([
    [true, "refund succeeded", /Refunded A1/],
    [false, "refund denied", /Not now/],
  ] as const)(
    "its interrupt is an approval, which outlasts a restart (approved: %s)",
    async ([approved, call, answer]) => {
      const { app, sessionId, callId, shown, recall } = await start("refund");
      expect(await shown()).toEqual(["user: refund", "refund awaiting_approval"]);
      await app.restart();
      await app.rpc.decideApproval({ sessionId, callId, approved, reason: "Not now", wait: true });
      expect(await shown()).toEqual(["user: refund", call, expect.stringMatching(answer)]);
      expect(await recall()).toBe("user call result text user");
    },
  );

  test("a message in place of an approval is answered", async () => {
    const { shown, recall } = await start("refund");
    expect(await recall()).toBe("user call result user");
    expect(await shown()).toContain("refund cancelled");
  });

  test("it forgets what an edit removes", async () => {
    const { app, sessionId, recall } = await start("hello");
    await app.ask("hi", { sessionId, replacesItemId: 1 });
    expect(await recall()).toBe("user text user");
  });

  test("its failure shows without its words, and the conversation goes on", async () => {
    const { shown, recall } = await start("fail");
    expect(await shown()).toEqual(["user: fail", "notice: The remote agent failed."]);
    expect(await recall()).toBe("user user");
  });
});
