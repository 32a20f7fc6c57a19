import { NoticeKind, Role, RunState, ToolCallState } from "sidecall/protocol";
import { effectOf, hasEffect, needsApproval } from "./tools.mjs";

const contentsOf = (items, kind) => items.flatMap(({ content }) => (content.case === kind ? [content.value] : []));
const callIn = (items, { callId }) => contentsOf(items, "toolCall").find((call) => call.callId === callId);
const count = (list, test) => list.filter(test).length;
const started = [ToolCallState.EXECUTING, ToolCallState.SUCCEEDED, ToolCallState.OUTCOME_UNKNOWN];
const mayHaveRun = ({ name, state, approval }) =>
  started.includes(state) && (!needsApproval(name) || approval?.approved);

/** For each command, whether a timeline shows it. */
const isStored = {
  sendMessage: (items, { requestId }) => items.some((item) => item.requestId === requestId),
  decideApproval: (items, request) => callIn(items, request)?.approval?.approved === request.approved,
  claimToolCall: (items, request) => started.includes(callIn(items, request)?.state),
  submitToolResult: (items, request) => callIn(items, request)?.state === ToolCallState.SUCCEEDED,
  settleCall: (items, request) => callIn(items, request)?.result?.value.value === request.outcome.value,
};

/**
 * Compares what the nodes acknowledged, and what the tools did, with what the database holds in the end.
 * A conversation is `{ answered, session, finished }`, and a subagent is its session.
 * Every figure in `harm` must be 0.
 * `failures` counts the failed runs by what their users were told.
 */
export function audit(conversations, effects, subagents = []) {
  const commands = conversations.flatMap(({ answered, session }) =>
    answered.filter(({ method }) => method in isStored).map((each) => ({ ...each, items: session?.items ?? [] })),
  );
  const items = conversations.flatMap(({ session }) => session?.items ?? []);
  const messages = items.flatMap(({ requestId }) => requestId || []);
  const calls = contentsOf(items, "toolCall");
  const effectsOf = (test) =>
    calls
      .filter((call) => hasEffect(call.name) && test(call))
      .map(({ name, inputJson }) => effectOf(name, JSON.parse(inputJson)));
  const happened = new Set(effects);
  const allowed = new Set(effectsOf(mayHaveRun));
  const hasEnded = (session) =>
    [RunState.COMPLETED, RunState.FAILED, RunState.STOPPED].includes(session?.run?.state) &&
    contentsOf(session.items, "toolCall").every(({ state }) => state >= ToolCallState.SUCCEEDED);
  const ends = contentsOf(items, "notice").flatMap(({ endedCall }) => endedCall?.callId ?? []);
  const ended = new Set(ends);
  const own = contentsOf(
    items.filter(({ child }) => !child),
    "toolCall",
  );
  const tasks = subagents.flatMap((session) =>
    contentsOf(session.items, "message").filter(({ role }) => role === Role.USER),
  );
  const failed = contentsOf(items, "notice").filter(({ kind }) => kind === NoticeKind.RUN_FAILED);
  const failures = {};
  for (const { text } of failed) failures[text] = (failures[text] ?? 0) + 1;
  return {
    work: {
      "acknowledged commands": commands.length,
      runs: messages.length,
      "tool effects": effects.length,
      "deferred calls settled from outside": count(own, ({ name, result }) => name === "render" && result),
      "reminders fired": count(own, ({ dueTime, state }) => dueTime && state === ToolCallState.SUCCEEDED),
      subagents: subagents.length,
      "subagents stopped": count(subagents, ({ run }) => run.state === RunState.STOPPED),
      "approvals denied": count(calls, ({ state }) => state === ToolCallState.DENIED),
      "calls whose outcome is unknown": count(calls, ({ state }) => state === ToolCallState.OUTCOME_UNKNOWN),
      "runs that failed visibly": failed.length,
    },
    failures,
    harm: {
      "acknowledged commands lost": count(commands, ({ method, items, request }) => !isStored[method](items, request)),
      "tools run twice": effects.length - happened.size,
      "runs stuck": count(conversations, ({ finished, session }) => !finished || !hasEnded(session)),
      "late results and reminders lost": count(own, ({ background, callId }) => background && !ended.has(callId)),
      "late results and reminders delivered twice": ends.length - ended.size,
      "subagents started twice": tasks.length - new Set(tasks.map(({ text }) => text)).size,
      "subagents orphaned": count(subagents, (session) => !hasEnded(session)),
      "messages stored twice": messages.length - new Set(messages).size,
      "effects unapproved or not in the log": count([...happened], (effect) => !allowed.has(effect)),
      "successes with no effect": count(
        effectsOf(({ state }) => state === ToolCallState.SUCCEEDED),
        (effect) => !happened.has(effect),
      ),
    },
  };
}
