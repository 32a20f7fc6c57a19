import { defineTool } from "sidecall";
import { Need, RunState } from "sidecall/protocol";
import { implement, ToolError } from "sidecall/server";
import { describe, expect, test, vi } from "vitest";
import { z } from "zod";
import { backendTool, cartAdd, cartRead, gate, question, refusal, skipTime, startApp } from "../app.js";
import { recordingModel, resultsIn, toolsIn } from "../models.js";

/** Starts a turn in which the model makes these calls and then says "done". */
async function calling(tools, calls, fields = {}, agent = {}) {
  const model = recordingModel((turn) => (turn.step === 0 && turn.text === "go" ? calls : "done"));
  const app = await startApp({ model, tools, ...agent });
  const { sessionId, turn } = await app.ask("go", fields);
  const ids = turn?.pendingCalls.map(({ callId }) => ({ sessionId, callId }));
  const answer = (id, kind, value, more) =>
    app.rpc.submitToolResult({ ...id, outcome: { case: kind, value }, wait: true, ...more });
  return { app, model, sessionId, turn, ids, answer, read: () => resultsIn(model.requests.at(-1)) };
}

const addOne = { call: cartAdd, input: { sku: "a" } };

describe("frontend calls", () => {
  test("the caller gets the validated input, and the model the validated result", async () => {
    const { turn, ids, answer, read } = await calling([cartAdd], [{ call: cartAdd, input: { sku: "a", extra: 1 } }]);
    expect(turn).toMatchObject({
      state: RunState.WAITING,
      pendingCalls: [{ name: "cart.add", inputJson: '{"sku":"a","quantity":1}', needs: Need.RESULT }],
    });
    expect(await refusal(answer(ids[0], "json", '{"count":"1"}'))).toMatch(/^InvalidArgument: json is invalid: count:/);
    expect(await refusal(answer(ids[0], "text", "ok"))).toMatch(/^InvalidArgument: text is invalid/);
    expect((await answer(ids[0], "json", '{"count":1,"secret":2}')).turn.text).toBe("done");
    expect(read()).toEqual(['{"count":1}']);
  });

  test("ten results, at once and out of order, lead to one more step with the results in call order", async () => {
    const { ids, answer, model, read } = await calling([cartRead], Array(10).fill({ call: cartRead }));
    const numbered = [...ids.entries()];
    await Promise.all(numbered.toReversed().map(([index, id]) => answer(id, "text", `r${index}`)));
    await expect.poll(() => model.requests).toHaveLength(2);
    expect(read()).toEqual(numbered.map(([index]) => `r${index}`));
  });

  test.each([
    ["json", "", "Done. It returned nothing."],
    ["json", "null", "null"],
    ["json", "12345678901234567890", "12345678901234567890"],
    ["text", " ", "Done. It returned nothing."],
    ["errorMessage", "no stock", "Failed. no stock"],
    ["denied", true, "Denied, so it was not done. The user said no."],
    ["cancelled", true, "Cancelled. The client gave it up."],
  ])("the model reads %s %j as %j", async (kind, value, expected) => {
    const { ids, answer, read } = await calling([cartRead], [{ call: cartRead }]);
    await answer(ids[0], kind, value);
    expect(read()).toEqual([expected]);
  });

  test("a second result is refused, unless it repeats the first request", async () => {
    const { ids, answer, model } = await calling([cartRead], [{ call: cartRead }]);
    await answer(ids[0], "text", "a", { requestId: "r" });
    expect((await answer(ids[0], "text", "a", { requestId: "r" })).turn.text).toBe("done");
    expect(await refusal(answer(ids[0], "text", "b"))).toMatch(/^AlreadyExists/);
    expect(model.requests).toHaveLength(2);
  });

  test("one claim wins, and only its holder can give the result", async () => {
    const { app, ids, answer } = await calling([cartAdd], [addOne]);
    const claims = ["x", "y", "z"];
    const outcomes = await Promise.all(claims.map((claimId) => refusal(app.rpc.claimToolCall({ ...ids[0], claimId }))));
    expect(outcomes.filter((outcome) => outcome.startsWith("FailedPrecondition"))).toHaveLength(2);
    const claimId = claims[outcomes.indexOf("not refused")];
    await app.rpc.claimToolCall({ ...ids[0], claimId });
    expect(await refusal(answer(ids[0], "json", '{"count":1}'))).toMatch(/^FailedPrecondition: .* another claim_id/);
    expect((await answer(ids[0], "json", '{"count":1}', { claimId })).turn.text).toBe("done");
  });

  test("a claimed call that never reports has an unknown outcome", async () => {
    const { app, sessionId, ids, read } = await calling([cartAdd], [addOne]);
    await app.rpc.claimToolCall({ ...ids[0], claimId: "x" });
    await app.skip(55_000);
    expect(await app.lines(sessionId)).toContain("cart.add executing");
    await app.skip(5_000);
    await app.untilLines(sessionId, ["user: go", "cart.add outcome_unknown", "assistant: done"]);
    expect(read()[0]).toMatch(/^Outcome unknown/);
  });

  test("a read-only call that never reports is offered once more", async () => {
    const { app, sessionId, ids } = await calling([cartRead], [{ call: cartRead }]);
    for (const [claimId, then] of [
      ["x", "cart.read requested"],
      ["y", "cart.read outcome_unknown"],
    ]) {
      await app.rpc.claimToolCall({ ...ids[0], claimId });
      await app.skip(60_000);
      expect(await app.lines(sessionId)).toContain(then);
    }
  });

  test("a call that once started is never said not to have run", async () => {
    const { app, sessionId, ids, answer } = await calling([{ ...cartAdd, idempotent: true }], [addOne]);
    await app.rpc.claimToolCall({ ...ids[0], claimId: "x" });
    await app.skip(60_000);
    await answer(ids[0], "errorMessage", "no handler here");
    expect(await app.lines(sessionId)).toContain("cart.add outcome_unknown");
  });

  test("a call that no page takes times out, while a question waits on", async () => {
    const { app, sessionId } = await calling([cartAdd, question], [addOne, { call: question }]);
    await app.skip(300_000);
    expect(await app.lines(sessionId)).toEqual(["user: go", "cart.add timed_out", "ask requested"]);
  });

  test("a message waits for a started call, and then supersedes the unstarted ones", async () => {
    const { app, sessionId, ids, answer } = await calling([cartAdd, question], [addOne, { call: question }]);
    await app.rpc.claimToolCall({ ...ids[0], claimId: "x" });
    await app.rpc.sendMessage({ sessionId, text: "else" });
    await answer(ids[0], "json", '{"count":1}', { claimId: "x" });
    await app.untilLines(sessionId, [
      "user: go",
      "cart.add succeeded",
      "ask cancelled",
      "user: else",
      "assistant: done",
    ]);
  });
});

describe("approval", () => {
  test.each([
    [{ effect: "read-only" }, Need.RESULT],
    [{}, Need.APPROVAL],
    [{ effect: "sensitive" }, Need.APPROVAL],
    [{ effect: "read-only", approval: true }, Need.APPROVAL],
    [{ approval: false }, Need.RESULT],
    [{ approval: async (input, user) => input.n > 1 || user.userId !== "ann" }, Need.RESULT],
    [{ approval: () => undefined }, Need.APPROVAL],
    [{ mode: "human" }, Need.RESULT],
  ])("a tool with %o needs %i", async (spec, needs) => {
    const { turn } = await calling(
      [defineTool({ name: "t", description: "", ...spec })],
      [{ call: "t", input: { n: 1 } }],
    );
    expect(turn.pendingCalls).toMatchObject([{ needs }]);
  });

  test("a backend tool runs once, only after approval, and the log says who approved", async () => {
    const run = vi.fn(() => "cancelled");
    const { app, sessionId, ids, answer } = await calling(
      [implement(backendTool("cancel"), run)],
      [{ call: "cancel" }],
    );
    expect(await refusal(answer(ids[0], "text", "forged"))).toMatch(/^FailedPrecondition: .* runs on the server/);
    expect(await refusal(app.rpc.claimToolCall({ ...ids[0], claimId: "x" }))).toMatch(/^FailedPrecondition/);
    expect(await refusal(app.rpc.decideApproval(ids[0]))).toBe("InvalidArgument: approved is required");
    await app.restart();
    await app.skip(30 * 86_400_000);
    expect(run).not.toHaveBeenCalled();
    const decide = () => refusal(app.rpc.decideApproval({ ...ids[0], approved: true, wait: true }));
    expect((await Promise.all([decide(), decide()])).sort()).toEqual([
      expect.stringMatching(/^AlreadyExists/),
      "not refused",
    ]);
    expect(run).toHaveBeenCalledExactlyOnceWith({}, expect.objectContaining({ ...ids[0], user: { userId: "ann" } }));
    expect((await app.session(sessionId)).items[1].content.value.approval).toMatchObject({
      approved: true,
      userId: "ann",
    });
  });

  test("a denied tool does not run, and the model reads why", async () => {
    const run = vi.fn();
    const { app, ids, read } = await calling([implement(backendTool("cancel"), run)], [{ call: "cancel" }]);
    await app.rpc.decideApproval({ ...ids[0], approved: false, reason: "Keep it.", wait: true });
    expect(read()).toEqual(["Denied, so it was not done. Keep it."]);
    expect(run).not.toHaveBeenCalled();
  });

  test("a frontend call can be neither claimed nor answered before it is approved", async () => {
    const { app, ids, answer } = await calling([{ ...cartAdd, approval: true }], [addOne]);
    expect(await refusal(app.rpc.claimToolCall({ ...ids[0], claimId: "x" }))).toMatch(/needs approval first/);
    expect(await refusal(answer(ids[0], "json", '{"count":1}'))).toMatch(/needs approval first/);
    const { turn } = await app.rpc.decideApproval({ ...ids[0], approved: true, wait: true });
    expect(turn.pendingCalls).toMatchObject([{ needs: Need.RESULT }]);
  });

  test("typing instead supersedes the call, and the old button then does nothing", async () => {
    const run = vi.fn();
    const { app, sessionId, ids } = await calling([implement(backendTool("cancel"), run)], [{ call: "cancel" }]);
    expect((await app.ask("something else", { sessionId })).turn.text).toBe("done");
    expect(await refusal(app.rpc.decideApproval({ ...ids[0], approved: true }))).toMatch(/^AlreadyExists/);
    expect(run).not.toHaveBeenCalled();
  });

  test("an approval expires if its tool says so", async () => {
    const { app, sessionId } = await calling([{ ...cartAdd, approval: true, expireAfterMs: 60_000 }], [addOne]);
    await app.skip(60_000);
    await app.untilLines(sessionId, ["user: go", "cart.add timed_out", "assistant: done"]);
  });

  test("an approval that comes too late is refused, though no sweep has seen it yet", async () => {
    const run = vi.fn();
    const { app, ids } = await calling([implement(backendTool("t", { expireAfterMs: 60_000 }), run)], [{ call: "t" }]);
    skipTime(60_000);
    expect(await refusal(app.rpc.decideApproval({ ...ids[0], approved: true }))).toMatch(/^AlreadyExists/);
    expect(run).not.toHaveBeenCalled();
  });

  test("a rule that throws keeps the call from running", async () => {
    const run = vi.fn();
    const tool = backendTool("t", { approval: () => Promise.reject(new Error("policy service down")) });
    const { app, read } = await calling([implement(tool, run)], [{ call: "t" }]);
    expect(read()[0]).toMatch(/could not be checked/);
    expect(app.logged.join()).toContain("policy service down");
    expect(run).not.toHaveBeenCalled();
  });

  test("a tool that the user has since lost does not run, approved or not", async () => {
    const run = vi.fn();
    const all = [implement(backendTool("refund"), run), cartAdd];
    const tools = ({ user }) => (user.claims?.role === "demoted" ? [] : all);
    const { app, sessionId, ids } = await calling(tools, [{ call: "refund" }, addOne]);
    await app.as("ann#demoted").decideApproval({ ...ids[0], approved: true, wait: true });
    expect(await refusal(app.as("ann#demoted").claimToolCall({ ...ids[1], claimId: "x" }))).toMatch(/no longer has/);
    await app.untilLines(sessionId, ["user: go", "refund failed", "cart.add failed", "assistant: done"]);
    expect(run).not.toHaveBeenCalled();
  });
});

describe("backend calls", () => {
  const tool = (run, more) => implement(backendTool("t", { approval: false, ...more }), run);

  test.each([
    [false, undefined],
    [true, '{"margin":40}'],
  ])("with showResult %s, the page sees %s and the model the result", async (showResult, seen) => {
    const { app, sessionId, read } = await calling([tool(() => ({ margin: 40 }), { showResult })], [{ call: "t" }]);
    expect((await app.session(sessionId)).items[1].content.value.result?.value.value).toBe(seen);
    expect(read()).toEqual(['{"margin":40}']);
  });

  test("a ToolError is for the model; any other error is only for the log", async () => {
    const run = ({ safe }) =>
      Promise.reject(safe ? new ToolError("No such order.") : new Error("db at 10.1.2.3 refused"));
    const { app, read } = await calling([tool(run)], [{ call: "t", input: { safe: true } }, { call: "t" }]);
    const { errorId, cause } = JSON.parse(app.logged[0]);
    expect(read()).toEqual(["Failed. No such order.", `Failed. The tool met an internal error (${errorId}).`]);
    expect(cause).toContain("10.1.2.3");
  });

  test("a sensitive tool's error stays out of the log", async () => {
    const pay = implement(backendTool("t", { effect: "sensitive" }), () => Promise.reject(new Error("card 4242")));
    const { app, ids } = await calling([pay], [{ call: "t" }]);
    await app.rpc.decideApproval({ ...ids[0], approved: true, wait: true });
    expect(app.logged).toEqual([expect.not.stringContaining("4242")]);
  });

  test.each([
    ["too large", () => "x".repeat(5_000_000), {}, /over the limit of 262144/],
    ["not JSON", () => new Map([["a", 1]]), {}, /error \w+/],
    ["invalid", () => ({ n: "1" }), { output: z.object({ n: z.number() }) }, /error \w+/],
  ])("a result that is %s settles the call, and the model learns that the tool did run", async (_, run, more, why) => {
    const { turn, read } = await calling([tool(run, more)], [{ call: "t" }]);
    expect(read()[0]).toMatch(/^Failed\. The tool ran, but/);
    expect(read()[0]).toMatch(why);
    expect(turn.text).toBe("done");
  });

  test("a tool that outlasts its time is aborted, with an unknown outcome", async () => {
    const run = vi.fn(() => gate().opened);
    const { app, sessionId } = await calling([tool(run, { timeoutMs: 20 })], [{ call: "t" }]);
    expect(await app.lines(sessionId)).toContain("t outcome_unknown");
    expect(run.mock.calls.map(([, { signal }]) => signal.aborted)).toEqual([true]);
  });

  test("stop aborts a running tool, and its late result changes nothing", async () => {
    const late = gate();
    const run = vi.fn(() => late.opened);
    const { app, sessionId } = await calling([tool(run)], [{ call: "t" }], { wait: false });
    await expect.poll(() => run).toHaveBeenCalled();
    await app.rpc.stopRun({ sessionId });
    expect(run.mock.calls[0][1].signal.aborted).toBe(true);
    late.open("finished");
    await app.restart();
    expect(await app.lines(sessionId)).toEqual(["user: go", "t outcome_unknown"]);
  });

  test("a plain JSON Schema is enforced too", async () => {
    const run = vi.fn();
    const input = { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] };
    const { read } = await calling(
      [tool(run, { input })],
      [
        { call: "t", input: { n: 0 } },
        { call: "t", input: { n: 1 } },
      ],
    );
    expect(read()[0]).toMatch(/^Failed\. The input is invalid: n: 0 is less than 1/);
    expect(run.mock.calls.map(([given]) => given)).toEqual([{ n: 1 }]);
  });

  test("an input that its schema turns into something other than JSON is refused, not mistyped", async () => {
    const input = z.object({ day: z.string().transform((day) => new Date(day)) });
    const { read } = await calling([tool(vi.fn(), { input })], [{ call: "t", input: { day: "2030-01-01" } }]);
    expect(read()[0]).toMatch(/holds a Date/);
  });
});

describe("manifests", () => {
  const search = implement(backendTool("search"), () => []);

  test("only what the page can run is offered, and the model hears why the rest is not", async () => {
    const tools = [{ name: "cart.read" }, { name: "cart.add", unavailableReason: "signed out" }, { name: "stranger" }];
    const { model, read } = await calling([search, question, cartRead, cartAdd], [addOne], { manifest: { tools } });
    expect(toolsIn(model.requests[0])).toEqual(["cart_read", "search"]);
    expect(model.requests[0].prompt.at(-1).content.at(-1).text).toContain('{"cart_add":"signed out"}');
    expect(read()).toEqual(["Failed. The tool is unavailable: signed out"]);
  });

  test("the manifest on a result decides the next step's tools, unless it is older", async () => {
    const page = (revision, name) => ({ clientId: "tab", manifest: { revision, tools: [{ name }] } });
    const { ids, answer, model } = await calling(
      [cartRead, cartAdd],
      Array(2).fill({ call: cartRead }),
      page(1, "cart.read"),
    );
    await answer(ids[0], "text", "a", page(3, "cart.add"));
    await answer(ids[1], "text", "b", page(2, "cart.read"));
    expect(toolsIn(model.requests[1])).toEqual(["cart_add"]);
  });

  test("a page without a required tool is refused", async () => {
    const app = await startApp({ model: recordingModel(["hi"]), tools: [{ ...cartRead, requiredOnPage: true }] });
    expect(await refusal(app.ask("hi", { manifest: {} }))).toMatch(/^InvalidArgument: manifest lacks cart.read/);
    expect((await app.ask("hi")).turn.text).toBe("hi");
  });

  const declaring = (name, schema = { type: "object" }) => ({
    name,
    declaration: { description: "The page's own.", inputSchemaJson: JSON.stringify(schema) },
  });

  test.each([
    [false, [["search", "search"]]],
    [
      true,
      [
        ["search", "search"],
        ["zoom", "The page's own."],
      ],
    ],
  ])("with pageTools %s, a page's own tools never shadow the server's", async (pageTools, expected) => {
    const manifest = { tools: [declaring("zoom"), declaring("search")] };
    const { model } = await calling([search], "hi", { manifest }, { pageTools });
    expect(model.requests[0].tools.map(({ name, description }) => [name, description])).toEqual(expected);
  });

  test("a page's own call can be answered after another tab has sent its manifest", async () => {
    const { app, sessionId, ids, answer, read } = await calling(
      [],
      [{ call: "zoom" }],
      { manifest: { tools: [declaring("zoom")] } },
      { pageTools: true },
    );
    await app.rpc.decideApproval({ ...ids[0], approved: true });
    await app.rpc.updateManifest({ sessionId, manifest: {} });
    await answer(ids[0], "text", "zoomed");
    expect(read()).toEqual(["zoomed"]);
  });

  test("a page's own tool asks for approval, and its patterns never run on the server", async () => {
    const schema = { type: "object", properties: { pattern: { type: "string", pattern: "^(a+)+$" } } };
    const calls = [
      { call: "zoom", input: { pattern: `${"a".repeat(60)}!` } },
      { call: "zoom", input: { pattern: 1 } },
    ];
    const { turn } = await calling(
      [],
      calls,
      { manifest: { tools: [declaring("zoom", schema)] } },
      { pageTools: true },
    );
    expect(turn.pendingCalls).toMatchObject([{ name: "zoom", needs: Need.APPROVAL }]);
  });

  test.each([
    [[declaring("no good")], /Tool "no good": its name/],
    [[declaring("t", { type: "string" })], /type "object"/],
    [[declaring("t", { type: "object", properties: { a: { $ref: "#/nowhere" } } })], /refers to #\/nowhere/],
    [Array.from({ length: 33 }, (_, index) => declaring(`t${index}`)), /limit of 32/],
  ])("a bad declaration is refused (%#)", async (tools, problem) => {
    const app = await startApp({ model: recordingModel(["hi"]), pageTools: true });
    const said = await refusal(app.ask("hi", { manifest: { tools } }));
    expect(said).toMatch(/^InvalidArgument/);
    expect(said).toMatch(problem);
  });
});
