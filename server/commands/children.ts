import { randomUUID } from "node:crypto";
import { Code } from "@connectrpc/connect";
import type { Original } from "../../gen/ts/sidecall/log/v1/child_pb.js";
import { callOf } from "../../sdk/timeline/calls.js";
import { itemIdOf } from "../engine/calls.js";
import { isActive, setRun } from "../engine/run.js";
import { detailsOf, type SessionState } from "../engine/state.js";
import { Refusal } from "../refusal.js";
import { findFinished } from "../runtime/reads.js";
import { tellParent } from "../runtime/relay.js";
import { type Caller, type CommandRequest, type Runtime, runCommand } from "./command.js";

export type CallRequest = CommandRequest & { callId: string };

/** Undefined unless this is the copy of a subagent's call. */
export async function originalOf({ journal }: Runtime, state: SessionState, callId: string) {
  if (!state.control.hasChildren) return undefined;
  const id = itemIdOf(callId);
  const open = state.items.find((item) => item.id === id);
  const { item, details } = open
    ? { item: open, details: detailsOf(state, id) }
    : ((await findFinished(journal, state, id)) ?? {});
  return item && callOf(item)?.callId === callId ? details?.original : undefined;
}

/** Passes a command about the copy of a subagent's call on to the subagent, whose own rules decide it. */
export async function passToChild(
  runtime: Runtime,
  caller: Caller,
  state: SessionState,
  request: CallRequest,
  original: Original,
  run: (caller: Caller, child: SessionState, request: CallRequest) => Promise<unknown>,
) {
  const { journal } = runtime;
  const { callId, clientId, wait } = request;
  // The answer is all that has been said since the command, which is found by its id.
  const requestId = request.requestId || (wait ? randomUUID() : "");
  // First, so that the subagent's next step is offered what the page has now.
  await runCommand(runtime, caller, state, { ...request, requestId, wait: false }, async () => (change) => {
    if (clientId && isActive(change.state)) setRun(change, { clientId });
  });
  const paid = { ...caller, isFree: true };
  const child = await journal.read(original.sessionId);
  if (child.identity) {
    await run(paid, child, { callId: original.callId, requestId: request.requestId, clientId }).finally(() =>
      // A refusal may have settled the call too.
      tellParent(runtime, child),
    );
  }
  const after = await journal.read(state.id);
  if (!child.identity || (await originalOf(runtime, after, callId))?.isCut !== false) {
    throw new Refusal(`call_id ${callId} is already settled`, Code.AlreadyExists);
  }
  return wait ? runCommand(runtime, paid, after, { requestId, wait }, async () => () => {}) : { cursor: after.cursor };
}
