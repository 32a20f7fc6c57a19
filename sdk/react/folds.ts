import type { ChatItem } from "../client/state.js";
import type { PageToolCard } from "../client/types.js";
import type { Row } from "./endings.js";

/** A run of finished calls, and the reasoning between them, shown as one line. */
export interface Fold {
  type: "fold";
  /** Its first item's. */
  id: number;
  items: readonly ChatItem[];
}

const fewestCalls = 3;
const verdicts = new WeakMap<ChatItem, boolean>();
const known = new WeakMap<ChatItem, Fold>();

/** A fold that has not changed keeps its identity. */
export function withFolds(rows: readonly Row[], ownCards: readonly PageToolCard[]): (Row | Fold)[] {
  const shown: (Row | Fold)[] = [];
  let run: ChatItem[] = [];

  function endRun(): void {
    if (run.length === 0) return;
    const calls = run.filter(({ type }) => type === "tool");
    const [first] = run as [ChatItem];
    if (calls.length < fewestCalls) shown.push(...run);
    else {
      const before = known.get(first)?.items;
      const isSame = before?.length === run.length && before.every((item, index) => item === run[index]);
      if (!isSame) known.set(first, { type: "fold", id: first.id, items: run });
      shown.push(known.get(first) as Fold);
    }
    run = [];
  }

  for (const row of rows) {
    if (row.type !== "ending" && isFolding(row, ownCards)) run.push(row);
    else {
      endRun();
      shown.push(row);
    }
  }
  endRun();
  return shown;
}

/** The whole list is gone through for each delta, so an item is judged only once. */
function isFolding(item: ChatItem, ownCards: readonly PageToolCard[]): boolean {
  if (item.type !== "tool" && item.type !== "reasoning") return false;
  if (!verdicts.has(item)) verdicts.set(item, foldsAway(item, ownCards));
  return verdicts.get(item) === true;
}

/** What waits, is under way, went wrong, or was put to the person stays on show. */
function foldsAway(item: ChatItem, ownCards: readonly PageToolCard[]): boolean {
  if (item.type === "reasoning") return item.status === "complete";
  if (item.type !== "tool" || item.status !== "succeeded" || item.mode === "human") return false;
  if (item.stateCall?.scope === "user") return false;
  const wasAsked = item.approved !== undefined && item.decidedBy !== "grant";
  return !wasAsked && !ownCards.some(({ name }) => name === item.name);
}
