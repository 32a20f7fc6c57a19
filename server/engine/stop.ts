import { ItemState } from "../../gen/ts/sidecall/v1/timeline_pb.js";
import * as limits from "../../sdk/contract/limits.js";
import { silenceAll } from "./background.js";
import type { Change } from "./change.js";
import { cancelChildren } from "./children.js";
import { eraseLaterIfEmpty } from "./chores.js";
import { isActive, queueOf, stoppedByUser, stopRun } from "./run.js";
import type { SessionState } from "./state.js";

/** What the user had seen and sent when they pressed Stop. */
export interface Stop {
  /** If undefined, whatever is running. */
  turnId?: number;
  withdrawnRequestIds: readonly string[];
}

/** Whether the run in progress is one that this Stop was meant for, however late it has come. */
export function endsRun(state: SessionState, given: Stop): boolean {
  return isActive(state) && meansLatestRun(state, given);
}

function meansLatestRun(state: SessionState, { turnId, withdrawnRequestIds }: Stop): boolean {
  if (turnId === undefined || turnId === state.run?.turnId) return true;
  return state.control.runRequestIds.some((id) => withdrawnRequestIds.includes(id));
}

/** `stillToCome` are the withdrawn commands that have not arrived. */
export function stop(change: Change, given: Stop, stillToCome: readonly string[]): void {
  if (meansLatestRun(change.state, given)) {
    stopRun(change);
    silenceAll(change);
    cancelChildren(change, stoppedByUser);
  }
  for (const item of queueOf(change.state)) {
    if (given.withdrawnRequestIds.includes(item.requestId)) change.put({ ...item, state: ItemState.WITHDRAWN });
  }
  if (stillToCome.length === 0) return;
  const { withdrawnRequestIds } = change.state.control;
  change.setControl({
    withdrawnRequestIds: [...new Set([...withdrawnRequestIds, ...stillToCome])].slice(-limits.withdrawnRequests),
  });
  eraseLaterIfEmpty(change);
}
