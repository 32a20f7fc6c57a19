import { clone, create } from "@bufbuild/protobuf";
import fc from "fast-check";
import { FormSchema, ItemState, Role, RunState, ToolCallState, ToolMode } from "sidecall/protocol";
import { expect, test } from "vitest";
import { CallPolicySchema, EntrySchema } from "../../gen/ts/sidecall/log/v1/log_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { cutsOf } from "../models/cuts.js";
import { historyOf } from "../models/history.js";
import { buildPrompt } from "../models/prompt.js";
import { Refusal } from "../refusal.js";
import { checkAnswerable, isWorking, openCalls, recordDecision, settle } from "./calls.js";
import { Change } from "./change.js";
import { claim, reserve } from "./claims.js";
import { compactEntries } from "./compact.js";
import { settleOverdue, wakeTimeOf } from "./deadlines.js";
import { post } from "./post.js";
import { askUser } from "./question.js";
import { regenerate, removeMessage } from "./replace.js";
import { advance, failRun, isActive, stopRun, submitInput } from "./run.js";
import { applyEntry, leaseOf, stateFromHead, stepLeaseId, takeFinished } from "./state.js";
import { finishStep } from "./step.js";

const stepItems = ({ state }) => state.items.filter((item) => item.stepId === state.control.lastStepId);

function inStep(act) {
  return (change, n) => leaseOf(change.state, stepLeaseId) && act(change, n);
}

function onCall(act) {
  return (change, n) => {
    const calls = openCalls(change.state);
    if (calls.length === 0) return;
    act(change, calls[n % calls.length], n);
    advance(change);
  };
}

function goingBack(act) {
  return (change, n, world) => {
    const items = world.finished.map(({ item }) => item);
    const starts = items.filter(({ id, turnId }) => id === turnId);
    const from = starts.at(-1 - (n % 2))?.id;
    if (!from) return;
    act(
      change,
      items.filter(({ id }) => id >= from),
      from,
    );
    world.finished = world.finished.filter(({ item }) => !change.removedItemIds?.includes(item.id));
  };
}

/** All that can happen to a session. `n` picks among the variants. */
const moves = {
  send: (change) => submitInput(change, { content: { case: "message", value: { role: Role.USER, text: "hi" } } }, ""),
  begin: (change) => isActive(change.state) || moves.send(change),
  write: inStep((change, n) => {
    const call = { case: "toolCall", value: { name: "t", mode: 1 + (n % 3), state: ToolCallState.PREPARING } };
    const content = [call, call, { case: "message", value: {} }, { case: "reasoning", value: {} }][n % 4];
    change.add({ stepId: change.state.control.lastStepId, state: ItemState.STREAMING, content });
  }),
  delta: inStep((change, n) => {
    const item = stepItems(change).at(-1);
    if (item) change.emit({ case: "delta", value: n % 2 ? "ha" : " " }, item.id);
  }),
  finish: inStep((change, n) => {
    const parts = stepItems(change).map((item) => {
      const policy = create(CallPolicySchema, { timeoutMs: 60_000 });
      const asks = (item.id + n) % 2 === 0 && callOf(item)?.mode !== ToolMode.HUMAN;
      const verdict = callOf(item) && (n % 7 === 0 ? { error: "bad" } : { json: "{}", asks, policy });
      return { itemId: item.id, providerMetadataJson: "", providerCallId: ["same", "", "il:legal"][n % 3], verdict };
    });
    finishStep(change, { provider: "p", parts });
  }),
  fail: inStep((change) => failRun(change, "failed")),
  stop: (change) => stopRun(change),
  decide: onCall((change, open, n) => recordDecision(change, open, { approved: n % 3 > 0, reason: "" })),
  claim: onCall((change, open, n) => claim(change, open, `claim${n % 2}`)),
  reserve: onCall((change, open, n) => reserve(change, open, `claim${n % 2}`)),
  act: (change) => submitInput(change, { content: { case: "action", value: { payloadJson: "{}" } } }, ""),
  answer: onCall((change, open, n) => {
    const isServers = open.call.mode === ToolMode.BACKEND && leaseOf(change.state, open.id);
    if (!isServers) checkAnswerable(change, open, `claim${n % 2}`);
    settle(change, open.id, { state: ToolCallState.SUCCEEDED });
  }),
  wait: settleOverdue,
  post: (change, n) => change.state.run && post(change, [{ case: "notice", value: { text: "news" } }], "", n % 2 === 0),
  ask: onCall((change, { id, call }) => {
    if (call.mode === ToolMode.BACKEND && leaseOf(change.state, id)) askUser(change, id, create(FormSchema));
  }),
  edit: goingBack((change, finished, id) => {
    const removed = removeMessage(change, finished, id);
    moves.send(change);
    return removed;
  }),
  regenerate: goingBack((change, finished, id) => regenerate(change, finished, id, { clientId: "", requestId: "" })),
};

// Weighted so that most calls get far before a message or a stop ends them.
const weights = {
  begin: 8,
  send: 1,
  write: 12,
  delta: 4,
  finish: 8,
  fail: 1,
  stop: 1,
  decide: 8,
  claim: 8,
  reserve: 4,
  act: 1,
  answer: 6,
  wait: 1,
  post: 2,
  ask: 4,
  edit: 1,
  regenerate: 1,
};
const anyMove = fc.constantFrom(...Object.entries(weights).flatMap(([move, weight]) => Array(weight).fill(move)));
const scripts = fc.noBias(fc.array(fc.tuple(anyMove, fc.nat(83)), { maxLength: 200, size: "max" }));

/** Plays the moves as the journal would, calling `check` after each entry. */
function play(script, check) {
  const world = { state: stateFromHead("s", 0), finished: [], log: [] };
  let now = 1;
  for (const [move, n] of script) {
    if (move === "wait") now = wakeTimeOf(world.state) ?? now;
    const change = new Change(world.state, now, "server");
    try {
      moves[move](change, n, world);
    } catch (error) {
      if (error instanceof Refusal) continue;
      throw error;
    }
    if (change.state.control.compactTime <= now) change.setControl({ compactTime: 0 });
    const { state, finished } = takeFinished({ ...change.state, cursor: world.state.cursor + 1 });
    world.state = state;
    world.finished = [...world.finished, ...finished].sort((a, b) => a.item.id - b.item.id);
    world.log.push(change.entry);
    check?.(world);
  }
  return world;
}

const holds = (check, numRuns = 100) => fc.assert(fc.property(scripts, check), { seed: 1, numRuns });
const foldOf = (log) => log.reduce(applyEntry, stateFromHead("s", 0));

test("a run is working, or waits for an open call, or has left nothing in progress", () => {
  holds((script) => {
    play(script, ({ state }) => {
      expect(state.run?.state === RunState.RUNNING).toBe(isWorking(state));
      if (state.run?.state === RunState.WAITING) expect(openCalls(state)).not.toEqual([]);
      if (!isActive(state)) expect(state.items).toEqual([]);
    });
  });
});

test("a call starts at most once, and never without the approval that it asked for", () => {
  let started = 0;
  holds((script) => {
    const states = new Map();
    for (const { kind } of play(script).log.flatMap((entry) => entry.events)) {
      const call = kind.case === "item" && callOf(kind.value);
      if (!call) continue;
      const before = states.get(kind.value.id) ?? [];
      states.set(kind.value.id, [...before, call.state]);
      if (call.state !== ToolCallState.EXECUTING || before.at(-1) === call.state) continue;
      started++;
      expect(before).not.toContain(ToolCallState.EXECUTING);
      expect(call.approval?.approved ?? false).toBe(before.includes(ToolCallState.AWAITING_APPROVAL));
    }
  }, 500);
  expect(started).toBeGreaterThan(100);
});

test("the head and the finished items equal the fold of the log, compacted or not", () => {
  holds((script) => {
    const { state, finished, log } = play(script);
    const items = [...finished.map(({ item }) => item), ...state.items].sort((a, b) => a.id - b.id);
    const compacted = compactEntries(log.map((entry) => clone(EntrySchema, entry))).filter(Boolean);
    expect(foldOf(log)).toMatchObject({ items, run: state.run, control: state.control });
    expect(foldOf(compacted)).toEqual(foldOf(log));
    expect(compacted.flatMap((entry) => entry.events).filter(({ kind }) => kind.case === "delta")).toEqual([]);
  });
});

test("whatever came before, a step's prompt is one that every provider accepts", () => {
  holds((script) => {
    play(script, ({ state, finished }) => {
      if (!leaseOf(state, stepLeaseId)) return;
      const source = {
        instructions: "",
        provider: "p",
        modelId: "m",
        recap: state.recap,
        cuts: cutsOf({}),
        files: { data: new Map() },
      };
      const prompt = buildPrompt({ ...source, history: historyOf(finished) });
      const idsIn = (message, type) =>
        message?.content.filter((part) => part.type === type).map((part) => part.toolCallId) ?? [];
      const ids = prompt.flatMap((message) => idsIn(message, "tool-call"));
      expect(prompt.map(({ role }) => role[0]).join("")).toMatch(/^u((at)*au)*(at)*$/);
      expect(prompt.map((_, index) => idsIn(prompt[index + 1], "tool-result"))).toEqual(
        prompt.map((message) => idsIn(message, "tool-call")),
      );
      expect([...new Set(ids)].filter((id) => /^(same|[a-z0-9]{9})$/.test(id))).toEqual(ids);
      expect(
        prompt.flatMap(({ content }) => content).filter(({ type, text }) => type === "text" && !text.trim()),
      ).toEqual([]);
    });
  });
});
