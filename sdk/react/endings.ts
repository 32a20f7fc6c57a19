import type { ChatItem, MessageItem } from "../client/state.js";

/** The place for the actions on an answer: after the last item of its turn, or of what the app posted. */
interface Ending {
  type: "ending";
  /** Between the ids of its neighbours. */
  id: number;
  item: MessageItem;
  isLatest: boolean;
}

export type Row = ChatItem | Ending;

const known = new WeakMap<MessageItem, Ending>();

/** Adds an ending to each answer that is over. One that has not changed keeps its identity. */
export function withEndings(items: readonly ChatItem[], isWorking: boolean): Row[] {
  const rows: Row[] = [];
  // A withdrawn message is of no turn.
  const latestTurnId = items.findLast((item) => item.turnId !== 0 && !item.posted)?.turnId;
  let answer: MessageItem | undefined;
  items.forEach((item, index) => {
    rows.push(item);
    if (item.type === "message" && item.role === "assistant" && (item.text || (item.attachments && !answer)))
      answer = item;
    const next = items[index + 1];
    if (!answer || (next && next.turnId === item.turnId && next.posted === item.posted)) return;
    const isCurrent = !item.posted && item.turnId === latestTurnId;
    const ending: Ending = { type: "ending", id: item.id + 0.5, item: answer, isLatest: isCurrent };
    const before = known.get(answer);
    if (before?.id !== ending.id || before.isLatest !== ending.isLatest) known.set(answer, ending);
    if (!(isWorking && isCurrent)) rows.push(known.get(answer) as Ending);
    answer = undefined;
  });
  return rows;
}
