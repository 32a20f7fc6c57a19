import type { ChatItem, Thread } from "sidecall/react";
import { PanelStage, type PanelStory } from "./panel-stage.js";

export default { title: "Layouts", component: PanelStage };

const base = { type: "message", turnId: 1, status: "complete" } as const;
const items: ChatItem[] = [
  { ...base, id: 1, role: "user", text: "Where is my order?" },
  { ...base, id: 2, role: "assistant", text: "It left **Leeds** this morning." },
];

function thread(sessionId: string, title: string, hour: number): Thread {
  return { sessionId, title, run: "completed", updateTime: new Date(2025, 2, 4, hour).getTime() };
}

const page = {
  chat: { layout: "page" },
  state: { sessionId: "a", items },
  threads: [thread("a", "My order", 15), thread("b", "Sizes", 10)],
} satisfies Partial<PanelStory["args"]>;

export const Welcome: PanelStory = {
  args: { width: 400, chat: { layout: "inline", suggestions: ["Track my order", "Find boots for winter"] } },
};
export const ExtraButton: PanelStory = {
  args: { width: 400, chat: { layout: "inline", greeting: "Ask about your order." }, hasExtras: true },
};
export const Page: PanelStory = { args: { ...page, width: 1000 } };
export const PageOnAPhone: PanelStory = { args: { ...page, width: 360 } };
