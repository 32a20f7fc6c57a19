import { HandoffService } from "sidecall/protocol";
import { agentTool, handoffTool, implement, reminderTools } from "sidecall/server";
import { replay, scriptedModel } from "sidecall/testing";
import { expect, test } from "vitest";
import { backendTool, cartRead, list, startApp } from "../session/app.js";
import { memory, reply } from "../session/state.js";
import { adminOf } from "../storage/admin.js";

/** Calls the tool that a message such as `/job {"n":1}` names, and keeps each prompt. */
function obedient(prompts, answer = "Fine.") {
  return scriptedModel(({ text, step, prompt }) => {
    prompts.push(JSON.stringify(prompt).replace(/"sc\w{7}"/g, "ID"));
    const [, call, input = "{}"] = /^\/(\S+)(?: (.*))?$/.exec(text) ?? [];
    return call && step === 0 ? { call, input: JSON.parse(input) } : answer;
  });
}

/** With either model there is no difference, and the agent's own reads exactly what it read the first time. */
async function expectReplay(app, sessionId, agent, prompts) {
  const recorded = prompts.splice(0);
  const exported = await app.sidecall.exportSession(sessionId);
  const { report } = await replay(exported, agent);
  expect(report).toMatch(/no difference\.$/);
  expect(prompts).toEqual(recorded);
  expect((await replay(exported, agent, { recordedModel: true })).report).toBe(report);
  return report;
}

const untilAnswers = (app, sessionId, count) =>
  expect
    .poll(async () => (await app.lines(sessionId)).filter((line) => line === "assistant: Fine."))
    .toHaveLength(count);

test("background calls and reminders end, are cancelled or stay open as they did", async () => {
  const prompts = [];
  const job = implement(backendTool("job", { approval: false, background: true }), (_, { defer }) => defer());
  const slow = implement(backendTool("slow", { approval: false }), (_, { defer }) => defer());
  const agent = { model: obedient(prompts), tools: [job, slow, ...reminderTools()] };
  const app = await startApp(agent);
  const backend = app.sidecall.as({ userId: "ann" });
  const { sessionId } = await app.ask("/job");
  const lastCall = async () => ({
    sessionId,
    callId: (await app.session(sessionId)).items.findLast(({ content }) => content.case === "toolCall").content.value
      .callId,
  });
  await app.ask("meanwhile", { sessionId });
  await backend.settleCall({ ...(await lastCall()), outcome: { case: "text", value: "rendered" }, wait: true });
  await app.ask("/job", { sessionId });
  await app.rpc.cancelCall(await lastCall());
  await app.ask('/reminder.set {"text":"Stretch","afterSeconds":60}', { sessionId });
  await app.skip(61_000);
  await untilAnswers(app, sessionId, 6);
  await app.ask("/slow", { sessionId });
  await app.ask("never mind", { sessionId });
  await backend.settleCall({ ...(await lastCall()), outcome: { case: "errorMessage", value: "Broke" }, wait: true });
  await app.ask("/job", { sessionId });

  expect(prompts.at(-1)).toMatch(/rendered.*cancelled.*Stretch.*Broke/);
  expect(await expectReplay(app, sessionId, agent, prompts)).toContain("app: Reminder: Stretch");
});

test.for([false, true])(
  "a parent says that its subagent did not run, and the child replays (background: %s)",
  async (background) => {
    const [prompts, childPrompts] = [[], []];
    const refund = implement(backendTool("refund"), (_, { widgets }) => void widgets.show(list, { title: "Refunds" }));
    const billing = {
      model: obedient(childPrompts, "Refunded."),
      tools: [refund],
      widgets: [list],
      instructions: ({ parentSessionId }) => `You work for ${parentSessionId}.`,
    };
    const agent = { model: obedient(prompts), tools: [agentTool("billing", { description: "Bills.", background })] };
    const app = await startApp(agent, { agents: { test: agent, billing } });
    const { sessionId } = await app.ask('/billing {"message":"/refund"}', { agent: "test" });
    const copy = async () => (await app.session(sessionId)).items.find(({ child }) => child);
    await expect.poll(async () => (await copy())?.content.value.terms).toBeDefined();
    const { child, content } = await copy();
    await app.rpc.decideApproval({ sessionId, callId: content.value.callId, approved: true });
    await untilAnswers(app, sessionId, background ? 2 : 1);
    await app.ask("thanks", { sessionId });

    expect(await expectReplay(app, sessionId, agent, prompts)).toContain(
      `The subagent billing did not run: the recording answered for it. Its own session is ${child.sessionId}.`,
    );
    expect(await expectReplay(app, child.sessionId, billing, childPrompts)).toContain("refund {} (asks for approval)");
  },
);

test("the model is silent through each handoff, whoever began it, and then reads what was said", async () => {
  const prompts = [];
  const agent = { model: obedient(prompts), tools: [handoffTool({ waitMs: 60_000 }), cartRead] };
  const app = await startApp(agent);
  const desk = await adminOf(app, HandoffService);
  const { sessionId } = await app.rpc.requestHandoff({});
  const attend = async (during) => {
    const hold = { sessionId, ...(await desk.takeOver({ sessionId, operatorName: "Support" })) };
    await desk.reply({ ...hold, text: "Hello from a person." });
    await during?.();
    await desk.handBack(hold);
  };
  await attend(() => app.ask("the last word", { sessionId }));
  await untilAnswers(app, sessionId, 1);
  await app.ask("/handoff", { sessionId });
  await app.skip(61_000);
  await app.ask("anyone?", { sessionId });
  await app.ask("/handoff", { sessionId });
  await app.ask("order 7", { sessionId });
  await attend();
  await app.ask("/cart.read", { sessionId });
  await attend();
  await app.ask("thanks", { sessionId });

  expect(await expectReplay(app, sessionId, agent, prompts)).toContain("operator: Hello from a person.");
});

test("the model's edits to a state and a memory are answered from the recording", async () => {
  const prompts = [];
  const agent = { model: obedient(prompts), state: [reply, memory] };
  const app = await startApp(agent);
  const { sessionId } = await app.ask('/edit_reply {"append":{"body":"Dear Bo,"}}');
  await app.ask('/edit_memory {"append":{"facts":["vegan"]}}', { sessionId });
  await app.ask('/edit_reply {"replace":[{"path":"/body","find":"Al","text":"Cy"}]}', { sessionId });
  await app.ask("thanks", { sessionId });

  expect(prompts.at(-1)).toMatch(/Dear Bo.*vegan/);
  await expectReplay(app, sessionId, agent, prompts);
});
