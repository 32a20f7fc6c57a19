import { expect, test } from "vitest";
import { cartRead, refusal, skipTime, startApp } from "../app.js";
import { recordingModel, resultsIn } from "../models.js";

test("a call whose handler has gone fails with that reason, for the model and in the timeline", async () => {
  const model = recordingModel(({ step }) => {
    unregister();
    return step === 0 ? { call: cartRead } : "done";
  });
  const overlay = (await startApp({ model, tools: [cartRead] })).overlay();
  const unregister = overlay.tools.register(cartRead, () => 1);
  await overlay.send("go");
  await expect.poll(() => overlay.getStore().getState().items[1]?.status).toBe("requested");
  skipTime(3_000);
  const reason = "cart.read did not run: the page has no handler for it";
  expect((await overlay.whenIdle()).items[1]).toMatchObject({ status: "failed", reason });
  expect(resultsIn(model.requests[1])).toEqual([`Failed. ${reason}`]);
});

test("a decision for a call that was never made is refused, and leaves the real one waiting", async () => {
  const tools = [{ ...cartRead, approval: true }];
  const app = await startApp({ model: recordingModel([{ call: cartRead }]), tools });
  const [mine, other] = [await app.ask("go"), await app.ask("go")];
  for (const callId of ["made-up", other.turn.pendingCalls[0].callId]) {
    const decision = app.rpc.decideApproval({ sessionId: mine.sessionId, callId, approved: true });
    expect(await refusal(decision)).toMatch(/^InvalidArgument: .* names no call/);
  }
  expect(await app.lines(mine.sessionId)).toEqual(["user: go", "cart.read awaiting_approval"]);
});

test.each([null, 0])("a handler that gives %s has succeeded, and the model reads that value", async (value) => {
  const model = recordingModel([{ call: cartRead }, "done"]);
  const overlay = (await startApp({ model, tools: [cartRead] })).overlay();
  overlay.tools.register(cartRead, () => value);
  await overlay.send("go");
  expect((await overlay.whenIdle()).items[1]).toMatchObject({ status: "succeeded", result: value });
  expect(resultsIn(model.requests[1])).toEqual([`${value}`]);
});
