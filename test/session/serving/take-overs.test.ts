// What becomes of work whose server closes or dies.
import { RunState } from "sidecall/protocol";
import { implement } from "sidecall/server";
import { scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { clockWithoutSweeps } from "../../clock.js";
import { backendTool, skipTime, startApp, temporaryDatabase } from "../app.js";
import { finish, manualModel, text } from "../models.js";

async function restartDuring(contract, restarts) {
  const starts = [];
  const slow = implement(backendTool("slow", contract), () => new Promise((resolve) => starts.push(resolve)));
  const app = await startApp({ model: scriptedModel([{ call: "slow" }, "Done."]), tools: [slow] });
  const grace = app.clock.hold(5_000);
  const { sessionId } = await app.rpc.sendMessage({ text: "go" });
  for (let count = 1; count <= restarts; count++) {
    await expect.poll(() => starts.length).toBe(count);
    const restarted = app.restart();
    await expect.poll(grace.count).toBeGreaterThan(0);
    grace.expire();
    await restarted;
  }
  return { app, sessionId, starts };
}

test("clean restarts hand a slow read-only tool over, however many there are", async () => {
  const { app, sessionId, starts } = await restartDuring({ effect: "read-only" }, 3);
  await expect.poll(() => starts.length).toBe(4);
  expect(await app.lines(sessionId)).toEqual(["user: go", "slow executing"]);
  starts[3]();
  await app.untilLines(sessionId, ["user: go", "slow succeeded", "assistant: Done."]);
});

test("a slow tool that changes something is never started again by a restart", async () => {
  const { app, sessionId, starts } = await restartDuring({ approval: false }, 1);
  await app.untilLines(sessionId, ["user: go", "slow outcome_unknown", "assistant: Done."]);
  expect(starts).toHaveLength(1);
});

/** Servers on one database. None renews a lease, so to start the next is to have the last one die. */
async function twoCrashes() {
  const database = temporaryDatabase();
  const next = async () => {
    const [model, clock] = [manualModel(), clockWithoutSweeps()];
    const trials = [clock.hold(5_000), clock.hold(20_000)];
    const app = await startApp({ model }, { clock, database });
    await app.skip(11_000);
    return { app, model, trials };
  };
  const first = await next();
  const ids = {};
  for (const text of ["a", "b", "c"]) ids[text] = (await first.app.rpc.sendMessage({ text })).sessionId;
  await expect.poll(() => first.model.requests.length).toBe(3);
  const second = await next();
  await expect.poll(() => second.model.requests.length).toBe(3);
  const stateOf = async ({ app }, request) => (await app.session(ids[request.prompt[0].content[0].text])).run.state;
  return { next, stateOf };
}

test("of the steps that go down with server after server, only the one on trial fails", async () => {
  const { next, stateOf } = await twoCrashes();
  const third = await next();
  const killer = await third.model.next();
  const fourth = await next();
  expect(await stateOf(fourth, killer)).toBe(RunState.FAILED);
  for (let left = 2; left > 0; left--) {
    const neighbour = await fourth.model.next();
    neighbour.end(text("Spared."), finish());
    await expect.poll(() => stateOf(fourth, neighbour)).toBe(RunState.COMPLETED);
  }
  expect(third.model.requests).toHaveLength(1);
});

test("a slow suspect holds the others up only for its trial, and is not blamed after that", async () => {
  const { next, stateOf } = await twoCrashes();
  const third = await next();
  const slow = await third.model.next();
  third.trials[0].expire();
  const killer = await third.model.next();
  const fourth = await next();
  expect([await stateOf(fourth, slow), await stateOf(fourth, killer)]).toEqual([RunState.RUNNING, RunState.FAILED]);
});

test("a server that wakes from a pause puts no step on trial whose lease has run out", async () => {
  const { next, stateOf } = await twoCrashes();
  const third = await next();
  const first = await third.model.next();
  skipTime(11_000);
  first.end(text("Late."), finish());
  await expect.poll(() => stateOf(third, first)).toBe(RunState.COMPLETED);
  const fourth = await next();
  for (let left = 2; left > 0; left--) {
    const neighbour = await fourth.model.next();
    neighbour.end(text("Spared."), finish());
    await expect.poll(() => stateOf(fourth, neighbour)).toBe(RunState.COMPLETED);
  }
});
