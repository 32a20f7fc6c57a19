import type { ChatItem, MessageItem, NoticeItem, ToolCallItem } from "sidecall/react";
import { HandoffStage, type HandoffStory } from "./handoff-stage.js";

export default { title: "Conversation", component: HandoffStage };

function said(id: number, text: string, turnId = id): MessageItem {
  return { type: "message", id, turnId, status: "complete", role: turnId === id ? "user" : "assistant", text };
}

function notice(id: number, more: Partial<NoticeItem>): NoticeItem {
  return { type: "notice", id, turnId: 1, kind: "run-failed", text: "A notice", errorId: undefined, ...more };
}

const refund: ToolCallItem = {
  ...{ type: "tool", id: 2, turnId: 1, callId: "call", name: "refund", title: "Refund", summary: "Refund €40" },
  ...{ mode: "backend", effect: "mutating", status: "succeeded", input: {} },
  ...{ result: undefined, reason: undefined, approved: true },
};
const asked = said(1, "Refund my boots.");
const refunded: ChatItem[] = [asked, refund, said(3, "Refunded.", 1), said(4, "Thanks.")];
const draftEdit: ToolCallItem = {
  ...refund,
  ...{ title: "Reply", summary: undefined },
  stateCall: { name: "reply", scope: "session", readVersion: 1, undone: false },
};

export const Editing: HandoffStory = { args: { state: { items: refunded }, press: "Edit" } };

export const AfterAnEdit: HandoffStory = {
  args: {
    state: {
      items: [
        notice(5, {
          turnId: 0,
          kind: "call-stands",
          endedCall: { callId: "call", title: "Refund €40", status: "succeeded", reminder: "" },
        }),
        said(6, "Exchange my boots."),
      ],
    },
  },
};

export const Regenerating: HandoffStory = {
  args: { state: { items: [said(1, "Write it."), draftEdit, said(3, "Written.", 1)] }, press: "Regenerate" },
};

export const StoppedEarly: HandoffStory = { args: { state: { items: [asked], run: "stopped" } } };

export const Failed: HandoffStory = {
  args: { state: { items: [asked, notice(2, { errorId: "7f3a9c" })], run: "failed" } },
};

export const TooLong: HandoffStory = {
  args: {
    state: {
      outbox: [{ requestId: "a", text: "Dear Ann", status: "failed", cause: { kind: "too-long", excessLength: 8928 } }],
    },
  },
};

export const FollowUps: HandoffStory = {
  args: { state: { items: [asked, said(2, "Refunded.", 1)], followUps: ["When will it arrive?"] } },
};

const inLanguage = (locale: string): HandoffStory => ({ args: { ...StoppedEarly.args, locale } });

export const Arabic = inLanguage("ar");
export const German = inLanguage("de");
export const Japanese = inLanguage("ja");
