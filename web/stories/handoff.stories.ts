import type { ChatItem, NoticeItem, Thread } from "sidecall/react";
import { HandoffStage, type HandoffStory } from "./handoff-stage.js";

export default { title: "Handoff and unread", component: HandoffStage };

const base = { type: "message", turnId: 1, status: "complete" } as const;
const asked: ChatItem = { ...base, id: 1, role: "user", text: "My heel broke." };
const answered: ChatItem = { ...base, id: 4, role: "assistant", posted: true, operator: "Support", text: "Sorry!" };

function notice(id: number, kind: NoticeItem["kind"], operator?: string): NoticeItem {
  return { type: "notice", id, turnId: 1, posted: true, kind, operator, text: "A notice", errorId: undefined };
}

function thread(sessionId: string, title: string, day: number, hour: number): Thread {
  return { sessionId, title, run: "completed", updateTime: new Date(2025, 2, day, hour).getTime() };
}

const waited = [asked, notice(2, "handoff-requested")];

export const Waiting: HandoffStory = {
  args: { state: { items: waited, handoff: { status: "waiting", operator: undefined } } },
};
export const Held: HandoffStory = {
  args: {
    state: {
      items: [...waited, notice(3, "operator-joined", "Support"), answered],
      handoff: { status: "held", operator: "Support" },
    },
  },
};
export const Unanswered: HandoffStory = { args: { state: { items: [...waited, notice(3, "handoff-unanswered")] } } };
export const Unread: HandoffStory = {
  args: {
    state: { unread: ["a"] },
    threads: [thread("a", "My heel broke", 4, 15), thread("b", "Sizes", 4, 10), thread("c", "Returns", 1, 12)],
  },
};
