import { timestampFromMs } from "@bufbuild/protobuf/wkt";
import { Role } from "../../../gen/ts/sidecall/v1/timeline_pb.js";
import { type ToolCall, ToolCallState } from "../../../gen/ts/sidecall/v1/tool_pb.js";
import { isSettled, waitsForAnswer, waitsForPage } from "../../../sdk/timeline/calls.js";
import { sessionIdFor } from "../../../server/access/identity.js";
import { handBack, reply, takeOver } from "../../../server/admin/handoff-service.js";
import { outside } from "../clock.js";
import { doEffect, longestWaitMs } from "./agents.js";
import { onAnyServer, request, user } from "./requests.js";
import type { Move } from "./script.js";
import { callsIn, intentOf, type Log, liveLogs, type World } from "./world.js";

// The user, their page, the app's backend and the operators. They see only the user's own sessions.

const agent = "desk";
const pick = <Each>(all: readonly Each[], index: number): Each | undefined => all[index % all.length];

export const ownLogs = (world: World): Log[] => liveLogs(world).filter(({ parent }) => !parent);

export const cardsIn = (log: Log): ToolCall[] =>
  callsIn(log).filter((call) => waitsForAnswer(call) && !waitsForPage(call));

export function send(world: World, target: object, plan, replacesItemId = 0): string {
  const text = `message ${world.plans.size}`;
  world.plans.set(text, plan);
  void request(world, "sendMessage", { ...target, text, replacesItemId });
  return text;
}

export function answerCard(world: World, { id: sessionId }: Log, call: ToolCall, approved: boolean): void {
  const { callId } = call;
  if (approved) world.consents.add(intentOf(call));
  if (call.state === ToolCallState.AWAITING_APPROVAL)
    void request(world, "decideApproval", { sessionId, callId, approved });
  else void request(world, "submitToolResult", { sessionId, callId, outcome: { case: "json", value: "{}" } });
}

/** Two tabs each try for every page call that shows. They may be slow, and so claim a call that has ended since. */
export function runPageCalls(world: World): void {
  for (const log of ownLogs(world)) {
    for (const call of callsIn(log).filter((call) => waitsForPage(call) && !world.seenByPage.has(call.callId))) {
      world.seenByPage.add(call.callId);
      world.clock.after(outside, JSON.parse(call.inputJson).takesMs, () => {
        for (const claimId of ["left", "right"])
          void runPageCall(world, { sessionId: log.id, callId: call.callId, claimId }, intentOf(call));
      });
    }
  }
}

async function runPageCall(world: World, ids: object, intent: string): Promise<void> {
  if ((await request(world, "claimToolCall", ids)).code) return;
  doEffect(world, "page", intent);
  await request(world, "submitToolResult", { ...ids, outcome: { case: "json", value: JSON.stringify(intent) } });
}

export function makePersonsMove(world: World, move: Extract<Move, { session: number }>): void {
  const conversation = world.conversations[move.session];
  const sessionId = sessionIdFor(user, agent, conversation.key);
  const log = world.logs.get(sessionId);
  if (move.do === "send") send(world, { agent, sessionKey: conversation.key }, move.plan);
  if (!log) return;
  const holdName = `${sessionId} ${move.operator}`;
  const operate = (method, fields: object) =>
    onAnyServer(world, ({ runtime }) => method({ runtime }, { sessionId, ...fields }));
  switch (move.do) {
    case "answer": {
      const card = pick(cardsIn(log), move.call);
      if (card) answerCard(world, log, card, move.agrees);
      break;
    }
    case "cancel": {
      const waiting = callsIn(log).filter((call) => (call.background || call.deferred) && !isSettled(call));
      if (waiting.length > 0) void request(world, "cancelCall", { sessionId, callId: pick(waiting, move.call).callId });
      break;
    }
    case "edit": {
      const messages = log.timeline.items.filter(({ content }) => content.value?.role === Role.USER);
      send(world, { sessionId }, [], pick(messages, move.message)?.id);
      break;
    }
    case "stop":
      void request(world, "stopRun", { sessionId });
      break;
    case "regenerate":
    case "requestHandoff":
    case "cancelHandoff":
      void request(world, move.do, { sessionId });
      break;
    case "delete":
      void request(world, "deleteSession", { sessionId });
      conversation.key += "+";
      break;
    case "schedule": {
      const [text, post] = [`post ${world.posts.size}`, { sessionId, dueTime: Date.now() + move.afterMs }];
      world.posts.set(text, post);
      const fields = { sessionId, text, run: move.run, deliverTime: timestampFromMs(post.dueTime) };
      void request(world, "post", fields, true).then(({ code }) => Object.assign(post, { isAcknowledged: !code }));
      break;
    }
    case "takeOver": {
      const holdId = `hold ${world.requestCount++}`;
      world.holdIds.set(holdName, holdId);
      // An operator who has been refused replies all the same.
      const hold = { operatorName: move.operator, holdId, holdSeconds: longestWaitMs / 2_000 };
      void operate(takeOver, hold).then(() => operate(reply, { holdId, text: holdId, requestId: "first" }));
      break;
    }
    case "handBack":
      void operate(handBack, { holdId: world.holdIds.get(holdName) ?? "none" });
      break;
  }
}
